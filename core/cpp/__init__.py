"""The little of C++ that we read ourselves."""
