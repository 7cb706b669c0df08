"""clang, which turns HIP and OpenCL C into IR."""
