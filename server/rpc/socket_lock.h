#ifndef GAMMAD_SERVER_RPC_SOCKET_LOCK_H_
#define GAMMAD_SERVER_RPC_SOCKET_LOCK_H_

#include "absl/status/statusor.h"
#include "common/address.h"
#include "common/descriptor.h"

namespace gammad {

// Claims a unix address for this process, for as long as the descriptor is
// open. gRPC replaces any socket that it finds, alive or not, so a lock on
// PATH.lock keeps a second daemon from taking the first one's. A stale socket
// needs no more than that.
absl::StatusOr<Descriptor> LockSocket(const Address& address);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_SOCKET_LOCK_H_
