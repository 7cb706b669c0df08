"""A kernel's PTX as instructions, blocks and loops."""
