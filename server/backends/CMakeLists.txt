add_library(gammad_backends STATIC backends.cc cpu/cpu_device.cc gpu/gpu_device.cc gpu/gpu_queue.cc)
target_link_libraries(gammad_backends PUBLIC gammad_kernels absl::synchronization absl::time
                      PRIVATE absl::leak_check)
target_compile_definitions(gammad_backends PRIVATE GAMMAD_WITH_LEVEL_ZERO=$<BOOL:${GAMMAD_WITH_LEVEL_ZERO}>
                                                   GAMMAD_WITH_CUDA=$<BOOL:${GAMMAD_WITH_CUDA}>)
if(GAMMAD_WITH_LEVEL_ZERO)
  target_sources(gammad_backends PRIVATE level_zero/discovery.cc level_zero/ze_api.cc level_zero/ze_context.cc
                                         level_zero/ze_stream.cc)
  target_include_directories(gammad_backends SYSTEM PRIVATE "${LEVEL_ZERO_INCLUDE_DIR}")
  target_link_libraries(gammad_backends PRIVATE gammad_spirv)
endif()
if(GAMMAD_WITH_CUDA)
  target_sources(gammad_backends PRIVATE cuda/cuda_api.cc cuda/cuda_context.cc cuda/cuda_stream.cc cuda/discovery.cc)
  target_include_directories(gammad_backends SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(gammad_backends PRIVATE gammad_fatbin)
endif()
