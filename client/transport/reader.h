#ifndef GAMMAD_CLIENT_TRANSPORT_READER_H_
#define GAMMAD_CLIENT_TRANSPORT_READER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "client/transport/transfer.h"

namespace gammad {

// Chooses the transport, and makes transfers until every sample has come, each
// from where the last one stopped. Internal to the library.
absl::StatusOr<std::unique_ptr<BatchReader>> OpenReader(
    std::shared_ptr<const Daemons> daemons,
    std::shared_ptr<Cancellation> cancellation, PendingWork pending);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_TRANSPORT_READER_H_
