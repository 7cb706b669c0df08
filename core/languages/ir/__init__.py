"""LLVM IR and bitcode, which LLVM compiles function by function."""
