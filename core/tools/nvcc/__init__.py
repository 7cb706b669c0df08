"""NVIDIA's CUDA compiler, run on a staged copy of a source."""
