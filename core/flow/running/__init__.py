"""Runs a kernel on one block, and notes what its threads do."""
