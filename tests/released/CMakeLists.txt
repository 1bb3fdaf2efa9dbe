# abidiff reads the types of libgammad's functions from its debug information, so the
# targets that define exported symbols need some. The sanitized builds keep their own.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  foreach(target gammad_client gammad_kernels gammad_rng gammad_shared)
    target_compile_options(${target} PRIVATE -g $<$<CXX_COMPILER_ID:GNU>:-fno-var-tracking>)
  endforeach()
  # The CPU's loops export nothing, and are slow to compile.
  set_property(SOURCE ../../kernels/cpu/loops.cc ../../kernels/cpu/makers.cc TARGET_DIRECTORY gammad_kernels
               APPEND PROPERTY COMPILE_OPTIONS -g0)
endif()
