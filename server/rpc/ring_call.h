#ifndef GAMMAD_SERVER_RPC_RING_CALL_H_
#define GAMMAD_SERVER_RPC_RING_CALL_H_

#include "server/rpc/lease_server.h"
#include "server/rpc/streaming_reactor.h"

namespace gammad {

// Serves one OpenRing call. It carries no sample, only whose turn each slot is.
RawBidiReactor* StartRing(CallRegistry& registry, LeaseServer& leases,
                          grpc::CallbackServerContext* context);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_RING_CALL_H_
