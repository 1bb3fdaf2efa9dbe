find_program(GAMMAD_AMD_DISASSEMBLER NAMES llvm-objdump-19 llvm-objdump REQUIRED)

add_library(cdna_emulator STATIC
  cdna/code_object.cc
  cdna/decode.cc
  cdna/lanewise.cc
  cdna/memory.cc
  cdna/run.cc
  cdna/scalar.cc
  cdna/vector.cc)
# Every HIP test spends its time here, in loops over 64 lanes.
set_source_files_properties(cdna/lanewise.cc cdna/memory.cc cdna/run.cc cdna/vector.cc PROPERTIES
  COMPILE_OPTIONS "-O3;-fno-trapping-math"
  SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(cdna_emulator PRIVATE
  GAMMAD_AMD_DISASSEMBLER="${GAMMAD_AMD_DISASSEMBLER}")
target_link_libraries(cdna_emulator PUBLIC
  test_driver_common absl::flat_hash_map nlohmann_json::nlohmann_json)
set_target_properties(cdna_emulator PROPERTIES CXX_VISIBILITY_PRESET hidden)

add_library(hip_test_driver MODULE
  call.cc
  device_api.cc
  memory_api.cc
  module_api.cc
  stream_api.cc)
target_link_libraries(hip_test_driver PRIVATE cuda_test_core cdna_emulator)
set_target_properties(hip_test_driver PROPERTIES OUTPUT_NAME amdhip64)
gammad_test_driver(hip_test_driver ${CMAKE_BINARY_DIR}/test_drivers/hip)
