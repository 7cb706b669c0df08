"""What each thread of a kernel does, found by running its PTX on one block."""
