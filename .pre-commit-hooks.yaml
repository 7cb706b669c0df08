- id: ptxbuild-check
  name: ptxbuild check
  description: Reports mistakes in GPU kernels. Add --fix to args to mend what is safe to.
  entry: ptxbuild check --force-exclude
  language: python
  files: \.(ll|cu|cuh|hip|cl|clh|h|hpp|hh|hxx|inl|inc|tpp|ipp|cpp|cc|cxx|c|ptx)$
  require_serial: true

- id: ptxbuild-build
  name: ptxbuild build
  description: Builds the GPU kernels of the commit.
  entry: ptxbuild build --force-exclude
  language: python
  files: \.(ll|cu|cuh|hip|cl|clh|h|hpp|hh|hxx|inl|inc|tpp|ipp|cpp|cc|cxx|c)$
  require_serial: true

- id: ptxbuild-format
  name: ptxbuild format
  description: Lays IR out as LLVM prints it.
  entry: ptxbuild format --force-exclude
  language: python
  files: \.ll$
  require_serial: true
