add_library(
  gammad_kernels STATIC
  columns/tape.cc cpu/column_loops.cc cpu/distribution_loops.cc cpu/kernel.cc cpu/loops.cc gpu/modules.cc
  summaries/binning.cc summaries/moments.cc summaries/subtrees.cc summaries/tally.cc
  work/dtypes.cc work/elements.cc work/spawn.cc work/strided.cc work/work.cc)
target_link_libraries(gammad_kernels PUBLIC gammad_common absl::function_ref absl::inlined_vector absl::int128 PRIVATE hwy::hwy ZLIB::ZLIB)
target_include_directories(gammad_kernels PUBLIC "${PROJECT_BINARY_DIR}")
# The lanes are structs of vectors, which vectors of run-time size cannot be. Without a fused multiply-add, SSE would run
# the same code as the scalar target.
target_compile_definitions(gammad_kernels
                           PUBLIC "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV|HWY_SSE4|HWY_SSSE3)")

add_library(gammad_exact STATIC exact/edge_search.cc exact/exact.cc exact/gamma_tails.cc exact/mixture_tails.cc exact/tails.cc)
target_link_libraries(gammad_exact PUBLIC gammad_kernels PRIVATE Boost::headers)

file(GLOB GAMMAD_KERNEL_HEADERS CONFIGURE_DEPENDS arithmetic/*.h columns/step.h gpu/*-inl.h gpu/geometry.h gpu/warp.h summaries/*_plan.h
     target.h work/array_layout.h work/kernel_job.h ../include/gammad/types.h)
include(Embed)
if(GAMMAD_WITH_LEVEL_ZERO)
  add_subdirectory(spirv)
endif()
if(GAMMAD_WITH_CUDA)
  add_subdirectory(cuda)
endif()
if(GAMMAD_WITH_HIP)
  add_subdirectory(hip)
endif()
# Their loops are plain C++, which g++ leaves scalar at -O2.
set_source_files_properties(work/elements.cc work/strided.cc PROPERTIES COMPILE_OPTIONS -O3)

set(loops cpu/column_loops.cc cpu/loops.cc cpu/distribution_loops.cc)
# Each includes the arithmetic, for lanes of its own.
set_source_files_properties(exact/tails.cc summaries/binning.cc summaries/moments.cc work/dtypes.cc work/spawn.cc work/strided.cc
                            ${loops} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# g++ would move each of two interleaved chains to its use, where they overlap less. The second option is for clang-tidy.
set_source_files_properties(${loops} PROPERTIES COMPILE_OPTIONS
                            "$<$<CXX_COMPILER_ID:GNU>:-fno-tree-ter>;-Wno-ignored-optimization-argument")
