# The vendors' APIs, for their backends and for the client's importers.
add_library(gammad_vendors INTERFACE)
target_compile_definitions(gammad_vendors INTERFACE GAMMAD_WITH_LEVEL_ZERO=$<BOOL:${GAMMAD_WITH_LEVEL_ZERO}>
                                                    GAMMAD_WITH_CUDA=$<BOOL:${GAMMAD_WITH_CUDA}>
                                                    GAMMAD_WITH_HIP=$<BOOL:${GAMMAD_WITH_HIP}>)
function(gammad_vendor name source headers)
  add_library(${name} STATIC ${source})
  target_include_directories(${name} SYSTEM PUBLIC ${headers})
  target_link_libraries(${name} PUBLIC gammad_common)
  target_link_libraries(gammad_vendors INTERFACE ${name})
endfunction()
if(GAMMAD_WITH_LEVEL_ZERO)
  gammad_vendor(gammad_ze_api level_zero/ze_api.cc "${LEVEL_ZERO_INCLUDE_DIR}")
endif()
gammad_vendor(gammad_driver_api driver_api/api.cc "")
if(GAMMAD_WITH_CUDA)
  gammad_vendor(gammad_cuda_api cuda/cuda_api.cc "${CUDAToolkit_INCLUDE_DIRS}")
  target_link_libraries(gammad_cuda_api PUBLIC gammad_driver_api)
endif()
if(GAMMAD_WITH_HIP)
  gammad_vendor(gammad_hip_api hip/hip_api.cc "")
  target_link_libraries(gammad_hip_api PUBLIC gammad_driver_api)
endif()

# The part that needs no GPU. A program that links only this carries no GPU kernels.
add_library(
  gammad_cpu_engine STATIC
  binary_cache.cc checks/fingerprint.cc checks/known_answers.cc checks/self_check.cc cpu/cpu_device.cc in_process/cpu.cc
  checks/model_check.cc in_process/few.cc in_process/models.cc in_process/threads.cc models/columns.cc models/failures.cc models/layout.cc
  models/machine.cc models/run.cc models/slices.cc models/values.cc summaries/accumulators.cc summaries/interval_ranks.cc summaries/order_search.cc
  summaries/quantiles.cc summaries/slicing.cc)
target_link_libraries(gammad_cpu_engine PUBLIC gammad_model absl::synchronization Threads::Threads PRIVATE Boost::headers)

add_library(
  gammad_engine STATIC
  backends.cc checks/in_stream_check.cc checks/spot_check.cc checks/tested_queues.cc gpu/checked_launches.cc
  gpu/gpu_device.cc gpu/gpu_queue.cc gpu/launch.cc gpu/queue_columns.cc gpu/queue_kernels.cc gpu/queue_resources.cc
  in_process/gpu.cc selection.cc)
target_link_libraries(gammad_engine PUBLIC gammad_cpu_engine PRIVATE gammad_vendors)
if(GAMMAD_WITH_LEVEL_ZERO)
  target_sources(gammad_engine PRIVATE level_zero/discovery.cc level_zero/borrower.cc level_zero/ze_context.cc
                                       level_zero/ze_module.cc level_zero/ze_stream.cc sycl/find_bridge.cc sycl/borrower.cc)
  target_link_libraries(gammad_engine PRIVATE gammad_spirv)
endif()
if(GAMMAD_WITH_CUDA OR GAMMAD_WITH_HIP)
  target_sources(gammad_engine PRIVATE driver_api/context.cc driver_api/discovery.cc driver_api/stream.cc)
endif()
if(GAMMAD_WITH_HIP)
  target_sources(gammad_engine PRIVATE hip/hip_context.cc hip/discovery.cc hip/borrower.cc)
  target_link_libraries(gammad_engine PRIVATE gammad_hsaco)
endif()
if(GAMMAD_WITH_CUDA)
  target_sources(gammad_engine PRIVATE cuda/cuda_context.cc cuda/discovery.cc cuda/borrower.cc)
  target_link_libraries(gammad_engine PRIVATE gammad_fatbin)
endif()
