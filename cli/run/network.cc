#include "cli/run/network.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <climits>
#include <memory>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad::launcher {
namespace {

// Nothing unless it is an IP address that means the same on every node.
std::optional<Address> Numeric(const sockaddr* name) {
  std::optional<Address> address = NumericAddress(name);
  if (address && absl::StrContains(address->host, '%')) address.reset();
  return address;
}

std::optional<Address> AddressOfHost(const std::string& name) {
  const absl::StatusOr<HostNames> found = LookUpHost({"", name, 0});
  return found.ok() ? Numeric((*found)->ai_addr) : std::nullopt;
}

// An empty name is the first interface but loopback. IPv4 is listed first.
std::optional<Address> AddressOfInterface(const std::string& name) {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return std::nullopt;
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> all(first,
                                                             freeifaddrs);
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    const bool wanted =
        name.empty()
            ? (each->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING
            : name == each->ifa_name && (each->ifa_flags & IFF_UP) != 0;
    if (auto address = Numeric(each->ifa_addr); wanted && address)
      return address;
  }
  return std::nullopt;
}

absl::StatusOr<Descriptor> OpenSocket(const Address& address, bool to_connect) {
  const absl::StatusOr<HostNames> names = LookUpHost(address);
  if (!names.ok())
    return absl::NotFoundError(absl::StrCat("cannot resolve ",
                                            Quoted(address.host), ": ",
                                            names.status().message()));
  const addrinfo* const found = names->get();
  Descriptor made(socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const auto attach = to_connect ? connect : bind;
  if (made.valid() &&
      attach(made.get(), found->ai_addr, found->ai_addrlen) == 0)
    return made;
  const int error = errno;
  return absl::UnavailableError(
      absl::ErrnoToStatus(error, to_connect
                                     ? "cannot reach " + address.ToString()
                                     : "cannot listen on " + address.host)
          .message());
}

}  // namespace

absl::StatusOr<std::string> ChooseHost(const std::string& choice) {
  std::optional<Address> address;
  if (choice.empty()) {
    // The Slingshot network of HPE Cray machines, such as Aurora. The host's
    // name may be on the slow one.
    if (const auto fast = AddressOfInterface("hsn0")) return fast->host;
    std::array<char, HOST_NAME_MAX + 1> name{};
    gethostname(name.data(), name.size());
    address = AddressOfHost(name.data());
    // Debian gives a machine's own name a loopback address.
    if (!address || address->IsLoopback()) address = AddressOfInterface("");
    if (address) return address->host;
    return absl::FailedPreconditionError(
        "this node has no address beyond loopback; choose one with --bind");
  }
  address = AddressOfInterface(choice);
  if (!address) address = AddressOfHost(choice);
  if (address && address->host != "0.0.0.0" && address->host != "[::]")
    return address->host;
  return absl::InvalidArgumentError(
      absl::StrCat("--bind is ", Quoted(choice),
                   "; it must be one interface or address of this node"));
}

absl::StatusOr<Descriptor> ReservePort(const std::string& host) {
  GAMMAD_ASSIGN_OR_RETURN(Descriptor socket, OpenSocket({"", host, 0}, false));
  // Only after the bind, which might otherwise pick another job's port.
  const int on = 1;
  setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  return socket;
}

absl::StatusOr<Descriptor> Connect(const Address& address) {
  return OpenSocket(address, true);
}

absl::StatusOr<Address> LocalAddress(const Descriptor& socket) {
  sockaddr_storage storage{};
  socklen_t size = sizeof(storage);
  auto* const address = reinterpret_cast<sockaddr*>(&storage);
  if (getsockname(socket.get(), address, &size) != 0)
    return absl::ErrnoToStatus(errno, "getsockname");
  if (const auto numeric = Numeric(address)) return *numeric;
  return absl::FailedPreconditionError("the node's address is link-local");
}

}  // namespace gammad::launcher
