// The addresses that the daemon listens on and that clients name.
#ifndef GAMMAD_COMMON_ADDRESS_H_
#define GAMMAD_COMMON_ADDRESS_H_

#include <netdb.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace gammad {

// unix:PATH or HOST:PORT.
struct Address {
  static absl::StatusOr<Address> Parse(absl::string_view text);

  // The per-user socket that both sides use unless told otherwise. It ignores
  // TMPDIR and XDG_RUNTIME_DIR, which differ between the steps of one job.
  static Address Default();

  bool is_unix() const { return !path.empty(); }
  bool IsLoopback() const;

  std::string ToString() const;
  // As gRPC spells it, which reads a path as part of a URI.
  std::string ToGrpcTarget() const;
  // Where a unix address's socket is, for both sides.
  std::string NormalPath() const;
  // The file that a daemon on a unix address locks. It stays after the daemon.
  std::string LockPath() const { return path + ".lock"; }

  // An error if this is the default address and its folder exists but is not
  // private to this user: someone else could have put a socket there.
  absl::Status CheckPrivate() const;

  // Where a unix address's descriptor socket is, unless that would be too long.
  std::optional<std::string> DescriptorPath() const;

  bool operator==(const Address&) const = default;

  std::string path;
  std::string host;  // An IPv6 address keeps its brackets.
  uint16_t port = 0;
};

std::string ToString(const std::vector<Address>& addresses);

// An IPv6 address without its brackets.
std::string Unbracketed(const std::string& host);

using HostNames = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

// The stream sockets' names for a host and its port. No host means any of this
// machine's. UNAVAILABLE if the name service may do better later.
absl::StatusOr<HostNames> LookUpHost(const Address& address);

// Nothing unless it is an IP address.
std::optional<Address> NumericAddress(const sockaddr* name);

}  // namespace gammad

#endif  // GAMMAD_COMMON_ADDRESS_H_
