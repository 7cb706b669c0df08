" HIP has CUDA's keywords.
runtime! syntax/cuda.vim
