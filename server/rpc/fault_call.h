#ifndef GAMMAD_SERVER_RPC_FAULT_CALL_H_
#define GAMMAD_SERVER_RPC_FAULT_CALL_H_

#include <vector>

#include "gammad/v1/sampler.pb.h"
#include "server/pool/fault_log.h"
#include "server/rpc/streaming_reactor.h"

namespace gammad {

void Describe(const std::vector<Fault>& faults,
              google::protobuf::RepeatedPtrField<v1::Fault>& list);

// WatchFaults. It lasts as long as its client, so it takes no place among the
// admitted calls, and no drain waits for it.
RawWriteReactor* StartWatchFaults(CallRegistry& registry,
                                  grpc::CallbackServerContext* context,
                                  const grpc::ByteBuffer& request);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_FAULT_CALL_H_
