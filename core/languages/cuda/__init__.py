"""CUDA C++, which nvcc turns into PTX."""
