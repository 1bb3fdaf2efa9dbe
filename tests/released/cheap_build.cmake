# Added to the release's own CMake project, to build it in as little time as possible.
# Most of it is not optimised, and only the code of libgammad has debug information.
function(gammad_tune_released_targets)
  # Unoptimised code has a copy of each inline function, which the library would export.
  # No caller needs those: it compiles its own.
  foreach(target gammad_client gammad_kernels gammad_shared)
    target_compile_options(${target} PRIVATE -g -fno-var-tracking -fvisibility-inlines-hidden)
  endforeach()
  # Unoptimised, the sampler is too slow for the examples. One CPU target is enough,
  # since every target gives the same bits.
  target_compile_options(gammad_kernels PRIVATE -O1 -march=native -DHWY_COMPILE_ONLY_STATIC)
endfunction()
cmake_language(DEFER CALL gammad_tune_released_targets)
