"""LLVM, by way of llvmlite in worker processes."""
