add_library(
  gammad_pool STATIC
  pool/admission.cc pool/buffer_cache.cc pool/fill_task.cc
  pool/device_health.cc pool/fault_log.cc pool/model_store.cc pool/placement.cc pool/pool.cc pool/ring.cc pool/scheduler.cc)
target_link_libraries(gammad_pool PUBLIC gammad_engine spdlog::spdlog Threads::Threads PRIVATE PkgConfig::hwloc)

add_library(
  gammad_rpc STATIC
  rpc/blocked_sockets.cc rpc/call.cc rpc/fault_call.cc rpc/lease_server.cc rpc/listener.cc rpc/listening_socket.cc rpc/requests.cc
  rpc/memory_guard.cc rpc/model_call.cc rpc/ring_call.cc rpc/sample_calls.cc rpc/server.cc rpc/service.cc rpc/socket_files.cc
  rpc/token_table.cc rpc/wire.cc
  rpc/access_log.cc rpc/broadcasts.cc rpc/control_service.cc rpc/identity.cc rpc/peer.cc rpc/request_table.cc rpc/users.cc)
target_link_libraries(gammad_rpc PUBLIC gammad_pool gammad_proto PRIVATE gammad_health_proto gRPC::grpc++_reflection
                                                                         OpenSSL::Crypto ZLIB::ZLIB)

add_executable(gammad address_space.cc config/flags.cc config/settings.cc logging.cc main.cc metrics.cc trial.cc)
target_link_libraries(gammad PRIVATE gammad_rpc CLI11::CLI11 nlohmann_json::nlohmann_json
                                     prometheus-cpp::pull tomlplusplus::tomlplusplus)
# For gRPC to find: see rpc/peer.cc.
target_link_options(gammad PRIVATE LINKER:--export-dynamic-symbol=getpeername)
# Newer gRPC and Protobuf log through Abseil.
if(TARGET absl::log_initialize)
  target_link_libraries(gammad PRIVATE absl::log_globals absl::log_initialize absl::log_sink_registry)
endif()
