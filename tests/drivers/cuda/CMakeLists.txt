add_subdirectory(ptx)

add_library(cuda_test_driver SHARED
  capture.cc
  context.cc
  device.cc
  device_api.cc
  fatbin.cc
  memory_api.cc
  module_api.cc
  stream.cc
  virtual_memory_api.cc)
target_include_directories(cuda_test_driver SYSTEM PUBLIC
  ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(cuda_test_driver PRIVATE ptx_interpreter)
set_target_properties(cuda_test_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
gammad_test_driver(cuda_test_driver ${CMAKE_BINARY_DIR}/test_drivers/cuda)
