find_package(Boost CONFIG REQUIRED COMPONENTS context)

set(directory ${CMAKE_BINARY_DIR}/test_drivers/cuda)

# The sanitizers cannot follow a switch of stacks, and unoptimised kernels would
# be too slow for the tests.
set(kernel_options -O1 -fno-sanitize=all -ffp-contract=off -fno-math-errno
  -fno-strict-aliasing)

add_library(cuda_test_fibers STATIC fibers.cc)
target_compile_options(cuda_test_fibers PRIVATE ${kernel_options})
target_link_libraries(cuda_test_fibers PUBLIC
  gammad_options absl::function_ref absl::strings Boost::context)
set_target_properties(cuda_test_fibers PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  POSITION_INDEPENDENT_CODE ON)

foreach(distribution IN LISTS GAMMAD_DISTRIBUTIONS)
  foreach(native 0 1)
    if(native AND NOT distribution STREQUAL gamma)
      continue()
    endif()
    set(target cuda_test_${distribution}${native})
    add_library(${target} MODULE host_kernels.cc)
    target_compile_definitions(${target} PRIVATE
      GAMMAD_NATIVE_CONVERSIONS=${native}
      GAMMAD_IS_GAMMA=$<STREQUAL:${distribution},gamma>
      GAMMAD_IS_${GAMMAD_KIND_${distribution}}=1)
    target_compile_options(${target} PRIVATE ${kernel_options}
      -include ${GAMMAD_DISTRIBUTION_FOLDER}/${distribution}.h)
    target_include_directories(${target} SYSTEM PRIVATE
      ${CUDAToolkit_INCLUDE_DIRS})
    target_link_libraries(${target} PRIVATE cuda_test_fibers)
    set_target_properties(${target} PROPERTIES
      CXX_VISIBILITY_PRESET hidden
      LIBRARY_OUTPUT_DIRECTORY ${directory})
    list(APPEND host_kernels ${target})
  endforeach()
endforeach()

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
add_dependencies(cuda_test_driver ${host_kernels})
target_compile_definitions(cuda_test_driver PRIVATE
  GAMMAD_HOST_KERNELS="${directory}/libcuda_test_"
  GAMMAD_MODULE_FOLDER="${GAMMAD_MODULE_FOLDER}")
target_include_directories(cuda_test_driver SYSTEM PUBLIC
  ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(cuda_test_driver PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(cuda_test_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
gammad_test_driver(cuda_test_driver ${directory})
