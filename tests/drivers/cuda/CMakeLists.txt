add_subdirectory(ptx)

# What the HIP stand-in is built on too.
add_library(cuda_test_core OBJECT
  capture.cc
  context.cc
  device.cc
  device_api.cc
  memory_api.cc
  stream.cc
  virtual_memory_api.cc)
target_include_directories(cuda_test_core SYSTEM PUBLIC
  ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(cuda_test_core PUBLIC test_driver_common)
set_target_properties(cuda_test_core PROPERTIES CXX_VISIBILITY_PRESET default)

add_library(cuda_test_driver SHARED fatbin.cc module_api.cc visibility.cc)
target_include_directories(cuda_test_driver SYSTEM PUBLIC
  ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(cuda_test_driver PRIVATE cuda_test_core ptx_interpreter)
set_target_properties(cuda_test_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
gammad_test_driver(cuda_test_driver ${CMAKE_BINARY_DIR}/test_drivers/cuda)
