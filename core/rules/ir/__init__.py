"""The rules on LLVM IR, a file each."""
