#ifndef GAMMAD_CLIENT_GRPC_READER_H_
#define GAMMAD_CLIENT_GRPC_READER_H_

#include <memory>
#include <string>
#include <vector>

#include "client/client.h"

namespace gammad {

// Reads batches from the Sample stream. Internal to the library.
std::unique_ptr<BatchReader> NewGrpcReader(
    std::shared_ptr<const Connection> connection, const Spec& spec,
    const std::vector<std::string>& devices, uint64_t batch);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_GRPC_READER_H_
