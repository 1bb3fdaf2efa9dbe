# What deploy/conda/build.sh builds with. The Level Zero headers are the site's.
# It puts this machine's platform in the place of linux-64.
name: gammad
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The oldest C library that the result runs on. SLES 15 SP4 has 2.31.
  - sysroot_linux-64 =2.28
  - gxx_linux-64 >=14
  - cmake >=3.25
  - ninja
  - pkg-config

  - libgrpc >=1.83
  - libprotobuf
  - libabseil
  - cli11
  - libboost-devel
  - libhwloc
  - libhwy
  - nlohmann_json
  - openssl
  - prometheus-cpp
  - spdlog
  - tomlplusplus
  - zlib

  # The Level Zero kernels. These three must be of one version.
  - clang-15
  - llvm-tools =15
  - llvm-spirv-15

  # The CUDA kernels. Every driver for CUDA 12 loads this version's cubins.
  - cuda-version =12.9
  - cuda-nvcc-impl
  - cuda-driver-dev

  # The wheel.
  - python =3.12
  - nanobind >=2.4,<4
  - patchelf
  - pip
  - pyelftools
  - scikit-build-core >=0.10
  - wheel

  # For test.sh.
  - benchmark
  - gmock
  - gtest
  - ocl-icd
  - opencl-headers
