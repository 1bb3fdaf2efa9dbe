add_library(
  gammad_client STATIC
  cancellation.cc channel.cc client.cc connection.cc distribution.cc exact_tails.cc first_contact.cc serving_gpus.cc nodes.cc
  fault_watch.cc ledger.cc witness.cc
  parameters.cc position.cc quantiles.cc resolve.cc resolver.cc retry.cc sampler.cc summaries.cc
  transport/transfer.cc transport/grpc_transfer.cc transport/import.cc
  transport/local_transfer.cc transport/reader.cc transport/ring_transfer.cc transport/spread_transfer.cc)
target_sources(gammad_client PRIVATE edge_search.cc gamma_tails.cc mixture_tails.cc)
# These need no gRPC, and some take long.
set_source_files_properties(edge_search.cc exact_tails.cc gamma_tails.cc mixture_tails.cc quantiles.cc
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_library(gammad::client ALIAS gammad_client)
target_link_libraries(gammad_client PUBLIC gammad_kernels absl::time PRIVATE gammad_cpu_engine gammad_proto_lite gammad_vendors Boost::headers)
if(GAMMAD_WITH_CUDA)
  target_sources(gammad_client PRIVATE transport/import_cuda.cc)
endif()
if(GAMMAD_WITH_LEVEL_ZERO)
  target_sources(gammad_client PRIVATE transport/import_level_zero.cc)
endif()

# Apart, because it brings the GPU kernels with it.
add_library(gammad_rng STATIC generator.cc rng.cc special.cc)
target_link_libraries(gammad_rng PUBLIC gammad_client PRIVATE gammad_engine)
