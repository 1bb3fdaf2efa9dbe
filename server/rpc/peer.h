// Who is at the other end of a unix socket, in the Linux kernel's word.

#ifndef GAMMAD_SERVER_RPC_PEER_H_
#define GAMMAD_SERVER_RPC_PEER_H_

#include <sys/socket.h>

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace gammad {

// Of the process that connected, as they were then.
std::optional<ucred> CredentialsOf(int socket);

// The same, from what gRPC calls a call's peer. Nothing if the call did not
// come over a unix socket.
std::optional<ucred> CredentialsOfPeer(absl::string_view peer);

// For the log.
std::string Describe(const ucred& process);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_PEER_H_
