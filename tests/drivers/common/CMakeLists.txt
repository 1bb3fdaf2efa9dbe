add_library(test_driver_common STATIC
  ${PROJECT_SOURCE_DIR}/kernels/gpu/modules.cc
  allocation.cc
  commands.cc
  device_memory.cc
  faults.cc
  filter.cc
  memory.cc
  pages.cc
  physical_device.cc
  pins.cc
  scheduler.cc
  shared_memory.cc
  tamper.cc)
target_link_libraries(test_driver_common PUBLIC
  gammad_options absl::function_ref absl::statusor absl::str_format absl::strings
  absl::synchronization absl::time Threads::Threads ZLIB::ZLIB)
set_target_properties(test_driver_common PROPERTIES
  POSITION_INDEPENDENT_CODE ON)
