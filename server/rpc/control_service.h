#ifndef GAMMAD_SERVER_RPC_CONTROL_SERVICE_H_
#define GAMMAD_SERVER_RPC_CONTROL_SERVICE_H_

#include <memory>

#include "grpcpp/impl/service_type.h"
#include "server/rpc/call.h"

namespace gammad {

// gammad.v1.Control.
std::unique_ptr<grpc::Service> NewControlService(CallRegistry& registry);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_CONTROL_SERVICE_H_
