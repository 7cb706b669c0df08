"""Finds how host code launches kernels, in C++ as it is written."""
