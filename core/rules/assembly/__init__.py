"""The rules on inline assembly, in CUDA and IR alike."""
