"""The outside compilers, each behind typed requests and answers."""
