add_library(ptx_interpreter STATIC
  accesses.cc
  arithmetic.cc
  builder.cc
  collectives.cc
  decode.cc
  instructions.cc
  run.cc
  symbols.cc
  tokens.cc
  warp.cc)
# Every CUDA test spends its time here, in loops over 32 lanes that must be
# vectorized. With no trapping math, that includes those with comparisons.
target_compile_options(ptx_interpreter PRIVATE -O3 -fno-trapping-math)
# It takes as long to compile as all the rest.
set_source_files_properties(arithmetic.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(ptx_interpreter PUBLIC
  test_driver_common absl::flat_hash_map absl::int128 absl::strings)
set_target_properties(ptx_interpreter PROPERTIES CXX_VISIBILITY_PRESET hidden)
