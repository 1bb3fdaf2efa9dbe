# abidiff reads the types of libgammad's functions from its debug information, so the
# targets that define exported symbols need some. The sanitized builds keep their own.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  foreach(target gammad_client gammad_kernels gammad_shared)
    target_compile_options(${target} PRIVATE -g $<$<CXX_COMPILER_ID:GNU>:-fno-var-tracking>)
  endforeach()
  # The CPU kernel exports nothing, and is slow to compile.
  set_property(SOURCE "${PROJECT_SOURCE_DIR}/kernels/cpu/kernel.cc" TARGET_DIRECTORY gammad_kernels
               APPEND PROPERTY COMPILE_OPTIONS -g0)
endif()
