# These link their vendor's library, as a simulation does. The client does not.
include(Embed)

if(GAMMAD_WITH_CUDA)
  set(fatbin "${CMAKE_CURRENT_BINARY_DIR}/advance.fatbin")
  add_custom_command(
    OUTPUT "${fatbin}"
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -fatbin -Xfatbin=-compress=false -gencode=arch=compute_75,code=compute_75
            "${CMAKE_CURRENT_SOURCE_DIR}/advance.cu" -o "${fatbin}"
    DEPENDS advance.cu
    VERBATIM)
  add_executable(cuda_simulation cuda_simulation.cc)
  gammad_embed(cuda_simulation AdvanceFatbin "${fatbin}")
  # The toolkit's stub of libcuda must not be found at run time.
  set_target_properties(cuda_simulation PROPERTIES SKIP_BUILD_RPATH ON)
  target_link_libraries(cuda_simulation PRIVATE gammad::client CUDA::cuda_driver)

  set(object "${CMAKE_CURRENT_BINARY_DIR}/particles.o")
  add_custom_command(
    OUTPUT "${object}"
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -c -std=c++20 -O2 -arch=sm_80 "-I${PROJECT_BINARY_DIR}/include"
            "-I${absl_DIR}/../../../include" -MD -MF "${object}.d"
            "${CMAKE_CURRENT_SOURCE_DIR}/particles.cu" -o "${object}"
    DEPFILE "${object}.d"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_executable(cuda_particles "${object}")
  target_link_libraries(cuda_particles PRIVATE gammad_rng CUDA::cudart_static)
endif()

if(GAMMAD_WITH_LEVEL_ZERO)
  find_library(LEVEL_ZERO_LOADER ze_loader REQUIRED)
  set(spirv "${CMAKE_CURRENT_BINARY_DIR}/advance.spv")
  add_custom_command(
    OUTPUT "${spirv}"
    BYPRODUCTS "${spirv}.bc"
    COMMAND "${GAMMAD_CLANG}" -c -emit-llvm -target spir64 -cl-std=CL2.0 -Xclang -no-opaque-pointers -O1
            "${CMAKE_CURRENT_SOURCE_DIR}/advance.cl" -o "${spirv}.bc"
    COMMAND "${GAMMAD_LLVM_SPIRV}" --spirv-max-version=1.2 "${spirv}.bc" -o "${spirv}"
    DEPENDS advance.cl
    VERBATIM)
  add_executable(level_zero_simulation level_zero_simulation.cc)
  gammad_embed(level_zero_simulation AdvanceSpirv "${spirv}")
  target_compile_options(level_zero_simulation PRIVATE -Wno-missing-field-initializers)
  target_include_directories(level_zero_simulation SYSTEM PRIVATE "${LEVEL_ZERO_INCLUDE_DIR}")
  target_link_libraries(level_zero_simulation PRIVATE gammad::client "${LEVEL_ZERO_LOADER}")
endif()
