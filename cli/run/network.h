// TCP sockets. Hosts are numeric here, so that no node needs the name service.
#ifndef GAMMAD_CLI_RUN_NETWORK_H_
#define GAMMAD_CLI_RUN_NETWORK_H_

#include <string>

#include "absl/status/statusor.h"
#include "common/address.h"
#include "common/descriptor.h"

namespace gammad::launcher {

// This node's address on an interface, or that of a host's name or number. With
// an empty `choice`, that of hsn0, or else the one that other nodes are most
// likely to reach.
absl::StatusOr<std::string> ChooseHost(const std::string& choice);

// Takes a free port and does not listen. While the socket is open the system
// hands that port to no one, yet a gRPC server can bind it by number.
absl::StatusOr<Descriptor> ReservePort(const std::string& host);

absl::StatusOr<Descriptor> Connect(const Address& address);

absl::StatusOr<Address> LocalAddress(const Descriptor& socket);

}  // namespace gammad::launcher

#endif  // GAMMAD_CLI_RUN_NETWORK_H_
