"""Tells a kernel's problems from accidents of the samples that it was run with."""
