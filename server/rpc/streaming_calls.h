// What starts each of the streaming methods.

#ifndef GAMMAD_SERVER_RPC_STREAMING_CALLS_H_
#define GAMMAD_SERVER_RPC_STREAMING_CALLS_H_

#include <vector>

#include "gammad/v1/sampler.pb.h"
#include "server/pool/fault_log.h"
#include "server/rpc/lease_server.h"
#include "server/rpc/streaming_reactor.h"

namespace gammad {

// These two work on raw bytes, so that a batch goes from its pinned buffer to
// the socket without a copy into a message.
RawWriteReactor* StartSample(CallRegistry& registry,
                             grpc::CallbackServerContext* context,
                             const grpc::ByteBuffer& request);
RawBidiReactor* StartKeepModel(CallRegistry& registry,
                               grpc::CallbackServerContext* context);
RawBidiReactor* StartSampleEach(CallRegistry& registry,
                                grpc::CallbackServerContext* context);

// OpenRing. It carries no sample, only whose turn each slot is.
RawBidiReactor* StartRing(CallRegistry& registry, LeaseServer& leases,
                          grpc::CallbackServerContext* context);

void Describe(const std::vector<Fault>& faults,
              google::protobuf::RepeatedPtrField<v1::Fault>& list);

// WatchFaults. It lasts as long as its client, so it takes no place among the
// admitted calls, and no drain waits for it.
RawWriteReactor* StartWatchFaults(CallRegistry& registry,
                                  grpc::CallbackServerContext* context,
                                  const grpc::ByteBuffer& request);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_STREAMING_CALLS_H_
