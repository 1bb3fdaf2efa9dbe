add_subdirectory(backends)

add_library(gammad_pool STATIC pool/buffer_cache.cc pool/moments_task.cc pool/pool.cc pool/sample_task.cc
                               pool/scheduler.cc pool/selection.cc pool/self_test.cc)
target_link_libraries(gammad_pool PUBLIC gammad_backends spdlog::spdlog Threads::Threads)

add_library(gammad_rpc STATIC rpc/sample_reactor.cc rpc/server.cc rpc/service.cc rpc/socket_lock.cc)
target_link_libraries(gammad_rpc PUBLIC gammad_pool gammad_proto PRIVATE gRPC::grpc++_reflection)

add_executable(gammad flags.cc main.cc)
target_link_libraries(gammad PRIVATE gammad_rpc CLI11::CLI11 absl::leak_check)
