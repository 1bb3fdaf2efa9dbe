// The unix socket over which a ring's file descriptors travel, since gRPC
// cannot carry them. Only the daemon sends. A connection is a lease: its first
// message names it, its second brings a ring, and closing it gives the ring up.
#ifndef GAMMAD_COMMON_DESCRIPTOR_SOCKET_H_
#define GAMMAD_COMMON_DESCRIPTOR_SOCKET_H_

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "common/descriptor.h"

namespace gammad {

constexpr size_t kLeaseBytes = 16;

// A name that starts with @ is abstract, and any other is a path.
absl::StatusOr<Descriptor> ListenForDescriptors(const std::string& name);
absl::StatusOr<Descriptor> ConnectForDescriptors(const std::string& name);

struct LeaseMessage {
  std::string lease;
  std::vector<Descriptor> descriptors;  // At most two.
};

// Never blocks.
absl::Status SendLeaseMessage(int socket, absl::string_view lease,
                              std::span<const int> descriptors);
absl::StatusOr<LeaseMessage> ReceiveLeaseMessage(int socket);

}  // namespace gammad

#endif  // GAMMAD_COMMON_DESCRIPTOR_SOCKET_H_
