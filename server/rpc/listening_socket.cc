#include "server/rpc/listening_socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <climits>
#include <string>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace gammad {
namespace {

Descriptor NewSocket(int family) {
  return Descriptor(
      socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

// The system cuts the backlog down to the most that it allows.
bool BindAndListen(const Descriptor& socket, const void* name, socklen_t size) {
  return bind(socket.get(), static_cast<const sockaddr*>(name), size) == 0 &&
         listen(socket.get(), INT_MAX) == 0;
}

absl::Status CannotListen(const Address& address, const std::string& cause) {
  return absl::UnavailableError(
      absl::StrCat("cannot listen on ", address.ToString(), ": ", cause));
}

absl::StatusOr<std::vector<Descriptor>> ListenOnPath(const Address& address) {
  sockaddr_un name = {AF_UNIX, {}};
  address.NormalPath().copy(name.sun_path, sizeof(name.sun_path) - 1);
  unlink(name.sun_path);
  std::vector<Descriptor> sockets;
  if (BindAndListen(sockets.emplace_back(NewSocket(AF_UNIX)), &name,
                    sizeof(name)))
    return sockets;
  return CannotListen(address, std::generic_category().message(errno));
}

// Connections inherit these.
void SetTcpOptions(const Descriptor& socket, absl::Duration patience) {
  const auto set = [&socket](int level, int option, int value) {
    setsockopt(socket.get(), level, option, &value, sizeof(value));
  };
  set(SOL_SOCKET, SO_REUSEADDR, 1);
  set(IPPROTO_IPV6, IPV6_V6ONLY, 0);
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT,
      std::min<int64_t>(absl::ToInt64Milliseconds(patience), INT_MAX));
}

in_port_t& PortOf(const addrinfo& name) {
  return name.ai_family == AF_INET
             ? reinterpret_cast<sockaddr_in*>(name.ai_addr)->sin_port
             : reinterpret_cast<sockaddr_in6*>(name.ai_addr)->sin6_port;
}

absl::StatusOr<std::vector<Descriptor>> ListenOnHost(Address& address,
                                                     absl::Duration patience) {
  // As in any gRPC server, either wildcard means both IPv4 and IPv6.
  const bool wildcard = address.host == "0.0.0.0" || address.host == "[::]";
  const absl::StatusOr<HostNames> names =
      LookUpHost({"", wildcard ? "" : address.host, 0});
  if (!names.ok())
    return CannotListen(address, std::string(names.status().message()));
  // IPv6 goes first, since its wildcard takes IPv4's too.
  std::vector<Descriptor> sockets;
  int error = 0;
  for (const int family : {AF_INET6, AF_INET}) {
    for (addrinfo* name = names->get(); name != nullptr; name = name->ai_next) {
      if (name->ai_family != family) continue;
      PortOf(*name) = htons(address.port);
      Descriptor socket = NewSocket(family);
      SetTcpOptions(socket, patience);
      if (BindAndListen(socket, name->ai_addr, name->ai_addrlen) &&
          getsockname(socket.get(), name->ai_addr, &name->ai_addrlen) == 0) {
        address.port = ntohs(PortOf(*name));
        sockets.push_back(std::move(socket));
      } else {
        error = errno;
      }
    }
  }
  if (!sockets.empty()) return sockets;
  return CannotListen(address, std::generic_category().message(error));
}

}  // namespace

absl::StatusOr<std::vector<Descriptor>> ListenOn(Address& address,
                                                 absl::Duration patience) {
  return address.is_unix() ? ListenOnPath(address)
                           : ListenOnHost(address, patience);
}

}  // namespace gammad
