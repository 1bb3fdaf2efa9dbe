#ifndef GAMMAD_SERVER_RPC_SERVICE_H_
#define GAMMAD_SERVER_RPC_SERVICE_H_

#include <memory>

#include "grpcpp/impl/service_type.h"
#include "server/rpc/call.h"
#include "server/rpc/lease_server.h"

namespace gammad {

// gammad.v1.Sampler. The registry's pool must outlive its last batch.
std::unique_ptr<grpc::Service> NewSamplerService(CallRegistry& registry,
                                                 LeaseServer& leases);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_SERVICE_H_
