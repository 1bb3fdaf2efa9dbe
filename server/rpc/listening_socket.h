#ifndef GAMMAD_SERVER_RPC_LISTENING_SOCKET_H_
#define GAMMAD_SERVER_RPC_LISTENING_SOCKET_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/address.h"
#include "common/descriptor.h"

namespace gammad {

// Non-blocking sockets that listen on the address: one, or one for each
// address of a host's name. A port of 0 is replaced by the one that the system
// chose. A unix address must have been locked, since any socket there is
// replaced.
//
// The system ends a TCP connection whose client has taken no data for
// `patience`.
absl::StatusOr<std::vector<Descriptor>> ListenOn(Address& address,
                                                 absl::Duration patience);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_LISTENING_SOCKET_H_
