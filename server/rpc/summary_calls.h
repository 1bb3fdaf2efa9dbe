// The calls that return one small reply about many samples. They parse their
// own requests, since gRPC answers a malformed one with a bare UNIMPLEMENTED.

#ifndef GAMMAD_SERVER_RPC_SUMMARY_CALLS_H_
#define GAMMAD_SERVER_RPC_SUMMARY_CALLS_H_

#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/server_callback.h"
#include "server/rpc/call.h"

namespace gammad {

grpc::ServerUnaryReactor* StartMoments(CallRegistry& registry,
                                       grpc::CallbackServerContext* context,
                                       const grpc::ByteBuffer& request,
                                       grpc::ByteBuffer& reply);

grpc::ServerUnaryReactor* StartHistogram(CallRegistry& registry,
                                         grpc::CallbackServerContext* context,
                                         const grpc::ByteBuffer& request,
                                         grpc::ByteBuffer& reply);

grpc::ServerUnaryReactor* StartTally(CallRegistry& registry,
                                     grpc::CallbackServerContext* context,
                                     const grpc::ByteBuffer& request,
                                     grpc::ByteBuffer& reply);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_SUMMARY_CALLS_H_
