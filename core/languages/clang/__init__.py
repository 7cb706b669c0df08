"""HIP and OpenCL C: clang makes IR of them, and that takes the steps of any other IR."""
