# Stand-ins for the GPU drivers, and the tests of their strictness.

# Makes `target` a driver in `directory` that exports what its exports.map lists.
# It is never unloaded, because its thread runs until the process ends.
function(gammad_test_driver target directory)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_libraries(${target} PRIVATE test_driver_common)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${exports} LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY ${directory}
    LINK_DEPENDS ${exports})
endfunction()

# Compiles OpenCL C to bitcode. Further arguments go to the compiler.
function(gammad_opencl_bitcode output source)
  add_custom_command(OUTPUT ${output}
    COMMAND ${GAMMAD_CLANG} -c -target spir64 -cl-std=CL2.0 -emit-llvm
      -Xclang -no-opaque-pointers ${ARGN}
      ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output}
    DEPENDS ${source}
    VERBATIM)
endfunction()

# The drivers spend their time in the kernels, so optimising the rest would only
# slow the build down.
add_compile_options(-O1 -g1)

add_subdirectory(common)
if(GAMMAD_WITH_LEVEL_ZERO)
  add_subdirectory(level_zero)
endif()
if(GAMMAD_WITH_CUDA)
  add_subdirectory(cuda)
endif()
if(GAMMAD_WITH_CUDA AND GAMMAD_WITH_HIP)
  add_subdirectory(hip)
endif()
if(GAMMAD_WITH_LEVEL_ZERO OR GAMMAD_WITH_CUDA)
  add_subdirectory(tests)
endif()
