add_library(
  gammad_client STATIC
  client.cc model.cc position.cc resolve.cc sampler.cc summaries/summaries.cc
  daemons/calls.cc daemons/channel.cc daemons/connect.cc daemons/connection.cc daemons/daemons.cc daemons/dns.cc
  daemons/fault_watch.cc daemons/ledger.cc daemons/offer.cc daemons/retry.cc daemons/serving_gpus.cc daemons/summarizer.cc daemons/witness.cc
  transport/grpc_transfer.cc transport/import.cc transport/local_transfer.cc transport/reader.cc transport/ring_transfer.cc
  transport/spread_transfer.cc transport/transfer.cc
  daemons/control.cc daemons/spare_rings.cc transport/broadcasts.cc transport/raw_messages.cc)
add_library(gammad::client ALIAS gammad_client)
target_link_libraries(gammad_client PUBLIC gammad_cpu_engine gammad_exact absl::time PRIVATE gammad_proto_lite gammad_vendors Boost::headers)
if(GAMMAD_WITH_LEVEL_ZERO)
  target_sources(gammad_client PRIVATE transport/import_level_zero.cc)
endif()

# Apart, because it brings the GPU kernels with it.
add_library(gammad_rng STATIC generator.cc rng.cc sequence.cc shared_offset.cc special.cc)
target_link_libraries(gammad_rng PUBLIC gammad_client PRIVATE gammad_engine)
# A wide load of a few values would wait for their narrow stores.
target_compile_options(gammad_rng PRIVATE -fno-tree-slp-vectorize)
