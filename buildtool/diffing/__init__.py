"""What `ptxbuild diff` does: it compiles two versions, and reports their kernels."""
