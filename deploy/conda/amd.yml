# The compiler of the kernels for AMD's GPUs. It is apart, since the Level Zero kernels need another LLVM.
name: gammad-amd
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-19
  - lld =19
