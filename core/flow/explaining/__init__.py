"""What accesses cost, and where values and pointers come from."""
