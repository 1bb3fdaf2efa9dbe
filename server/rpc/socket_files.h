// The files of a unix address: PATH, PATH.fd and PATH.lock.

#ifndef GAMMAD_SERVER_RPC_SOCKET_FILES_H_
#define GAMMAD_SERVER_RPC_SOCKET_FILES_H_

#include <sys/types.h>

#include <optional>

#include "absl/status/statusor.h"
#include "common/address.h"
#include "common/descriptor.h"

namespace gammad {

// Claims the address for this process, for as long as the descriptor is open,
// and makes its folder if there is none. gRPC replaces any socket that it
// finds, alive or not, so the lock keeps a second daemon from taking the first
// one's. A stale socket needs no more than that.
absl::StatusOr<Descriptor> LockSocket(const Address& address,
                                      std::optional<gid_t> group);

// Lets a group connect to the sockets, once they exist.
absl::Status ShareSocket(const Address& address, gid_t group);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_SOCKET_FILES_H_
