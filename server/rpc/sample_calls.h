// The calls whose samples travel over gRPC. They work on raw bytes, so that a
// batch goes from its pinned buffer to the socket without a copy into a
// message.

#ifndef GAMMAD_SERVER_RPC_SAMPLE_CALLS_H_
#define GAMMAD_SERVER_RPC_SAMPLE_CALLS_H_

#include "server/rpc/streaming_reactor.h"

namespace gammad {

RawWriteReactor* StartSample(CallRegistry& registry,
                             grpc::CallbackServerContext* context,
                             const grpc::ByteBuffer& request);

RawBidiReactor* StartSampleEach(CallRegistry& registry,
                                grpc::CallbackServerContext* context);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_SAMPLE_CALLS_H_
