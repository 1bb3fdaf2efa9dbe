// The files of a unix address: PATH, PATH.fd and PATH.lock.

#ifndef GAMMAD_SERVER_RPC_SOCKET_FILES_H_
#define GAMMAD_SERVER_RPC_SOCKET_FILES_H_

#include <sys/types.h>

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/address.h"
#include "common/descriptor.h"

namespace gammad {

// Claims the address for this process, for as long as the descriptor is open,
// and makes its folder if there is none. With the lock, any socket that is
// found there must be stale, and may be replaced.
absl::StatusOr<Descriptor> LockSocket(const Address& address,
                                      std::optional<gid_t> group);

// Lets the group, if there is one, connect to a socket.
absl::Status ShareSocket(const std::string& path, std::optional<gid_t> group);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_SOCKET_FILES_H_
