#ifndef GAMMAD_SERVER_RPC_SERVICE_H_
#define GAMMAD_SERVER_RPC_SERVICE_H_

#include <memory>

#include "grpcpp/impl/service_type.h"
#include "server/pool/pool.h"

namespace gammad {

// gammad.v1.Sampler over a pool, which must outlive it and its last batch.
std::unique_ptr<grpc::Service> NewSamplerService(Pool& pool);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_SERVICE_H_
