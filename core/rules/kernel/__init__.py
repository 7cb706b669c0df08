"""Rules on what the threads of a kernel do, one in each file."""
