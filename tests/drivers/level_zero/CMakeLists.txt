find_package(OpenCL REQUIRED)
find_program(GAMMAD_LLVM_LINK NAMES llvm-link-15 llvm-link REQUIRED)

set(bf16 ${CMAKE_CURRENT_BINARY_DIR}/bf16_truncate)
foreach(truncate 0 1)
  gammad_opencl_bitcode(${bf16}${truncate}.bc bf16.cl
    -O2 -DGAMMAD_TRUNCATE=${truncate})
endforeach()

add_library(ze_test_driver MODULE
  command_list_api.cc
  context.cc
  context_api.cc
  device_api.cc
  dma_buf.cc
  event_api.cc
  extensions.cc
  memory_api.cc
  module.cc
  module_api.cc
  program.cc
  spirv.cc
  tables.cc
  topology.cc
  translate.cc
  ${bf16}0.bc
  ${bf16}1.bc)
target_include_directories(ze_test_driver SYSTEM PRIVATE
  ${LEVEL_ZERO_INCLUDE_DIR})
target_compile_definitions(ze_test_driver PRIVATE
  CL_TARGET_OPENCL_VERSION=200
  GAMMAD_LLVM_SPIRV="${GAMMAD_LLVM_SPIRV}"
  GAMMAD_LLVM_LINK="${GAMMAD_LLVM_LINK}"
  GAMMAD_BF16_ROUNDING="${bf16}0.bc"
  GAMMAD_BF16_TRUNCATING="${bf16}1.bc")
target_link_libraries(ze_test_driver PRIVATE
  absl::cleanup absl::statusor OpenCL::OpenCL)
gammad_test_driver(ze_test_driver ${CMAKE_BINARY_DIR}/test_drivers)
