"""What CUDA, HIP and OpenCL C share: headers, and places in them."""
