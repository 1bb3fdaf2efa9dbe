add_executable(drivers_test driver_test.cc main.cc sharing_test.cc)
target_compile_options(drivers_test PRIVATE -O0)
target_compile_definitions(drivers_test PRIVATE
  GAMMAD_MODULE_FOLDER="${GAMMAD_MODULE_FOLDER}")
target_link_libraries(drivers_test PRIVATE
  gammad_kernels gammad_options absl::str_format absl::strings absl::time
  GTest::gtest)

if(GAMMAD_WITH_LEVEL_ZERO)
  find_library(LEVEL_ZERO_LOADER ze_loader REQUIRED)
  set(count ${CMAKE_CURRENT_BINARY_DIR}/count)
  gammad_opencl_bitcode(${count}.bc count.cl -O1)
  add_custom_command(OUTPUT ${count}.spv
    COMMAND ${GAMMAD_LLVM_SPIRV} --spirv-max-version=1.2 ${count}.bc
      -o ${count}.spv
    DEPENDS ${count}.bc
    VERBATIM)
  target_sources(drivers_test PRIVATE
    level_zero_test.cc ze_caller.cc ${count}.spv)
  target_include_directories(drivers_test SYSTEM PRIVATE
    ${LEVEL_ZERO_INCLUDE_DIR})
  target_compile_definitions(drivers_test PRIVATE
    GAMMAD_SPIRV_COUNT="${count}.spv"
    GAMMAD_ZE_TEST_DRIVER="$<TARGET_FILE:ze_test_driver>")
  target_link_libraries(drivers_test PRIVATE ${LEVEL_ZERO_LOADER})
  add_dependencies(drivers_test gammad_spirv ze_test_driver)
endif()

if(GAMMAD_WITH_CUDA)
  target_sources(drivers_test PRIVATE cuda_test.cc ptx_test.cc)
  target_link_libraries(drivers_test PRIVATE cuda_test_driver)
  add_dependencies(drivers_test gammad_fatbin)
endif()

set(environment
  ZE_ENABLE_VALIDATION_LAYER=1
  ZE_ENABLE_PARAMETER_VALIDATION=1
  POCL_CACHE_DIR=${CMAKE_BINARY_DIR}/pocl-cache
  LD_LIBRARY_PATH=${CMAKE_BINARY_DIR}/test_drivers/cuda)
add_test(NAME drivers_test COMMAND drivers_test)
set_tests_properties(drivers_test PROPERTIES
  ENVIRONMENT "${environment}"
  ENVIRONMENT_MODIFICATION
    "CUDA_VISIBLE_DEVICES=unset:;ZE_AFFINITY_MASK=unset:;ZE_FLAT_DEVICE_HIERARCHY=unset:"
  TIMEOUT 240)
