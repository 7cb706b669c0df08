"""A reading of the AMDGPU assembly that LLVM writes."""
