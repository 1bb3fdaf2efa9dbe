#ifndef GAMMAD_SERVER_RPC_SAMPLE_REACTOR_H_
#define GAMMAD_SERVER_RPC_SAMPLE_REACTOR_H_

#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/server_callback.h"
#include "server/pool/pool.h"

namespace gammad {

// Serves one Sample call. It works on raw bytes, so that a batch goes from its
// pinned buffer to the socket without a copy into a message.
grpc::ServerWriteReactor<grpc::ByteBuffer>* StartSample(
    Pool& pool, const grpc::ByteBuffer& request);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_SAMPLE_REACTOR_H_
