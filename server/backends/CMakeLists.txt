add_library(gammad_backends STATIC backends.cc binary_cache.cc cpu/cpu_device.cc gpu/gpu_device.cc gpu/gpu_queue.cc
                                   gpu/spot_check.cc gpu/workbench.cc)
target_link_libraries(gammad_backends PUBLIC gammad_kernels absl::synchronization
                      PRIVATE gammad_vendors)
if(GAMMAD_WITH_LEVEL_ZERO)
  target_sources(gammad_backends PRIVATE level_zero/discovery.cc level_zero/ze_context.cc level_zero/ze_module.cc
                                         level_zero/ze_stream.cc)
  target_link_libraries(gammad_backends PRIVATE gammad_spirv)
endif()
if(GAMMAD_WITH_CUDA)
  target_sources(gammad_backends PRIVATE cuda/cuda_context.cc cuda/cuda_stream.cc cuda/discovery.cc)
  target_link_libraries(gammad_backends PRIVATE gammad_fatbin)
endif()
