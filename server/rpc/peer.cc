// All that gRPC tells a call about its connection is the name that getpeername
// gave for it. A unix client has no name, or one of its own choosing. So this
// program has its own getpeername, which names such a client by its
// credentials. The name then stays with the connection's calls, even after its
// descriptor has gone to another user.

#include "server/rpc/peer.h"

#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/never_freed.h"
#include "kernels/work/work.h"

namespace gammad {
namespace {

// No client can guess it. So if gRPC ever gets a name in some other way, the
// callers are refused, and none can pass for another.
const std::string& NamePrefix() {
  static const std::string& prefix =
      *NeverFreed(new std::string(absl::StrCat("/", DrawSeed(), "/")));
  return prefix;
}

// The daemon's ends of those have their listener's path.
bool IsAcceptedUnixSocket(int socket) {
  sockaddr_un own = {};
  socklen_t size = sizeof(own);
  return getsockname(socket, reinterpret_cast<sockaddr*>(&own), &size) == 0 &&
         own.sun_family == AF_UNIX && own.sun_path[0] != '\0';
}

}  // namespace

std::optional<ucred> CredentialsOf(int socket) {
  ucred peer = {};
  socklen_t size = sizeof(peer);
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
    return std::nullopt;
  return peer;
}

std::optional<ucred> CredentialsOfPeer(absl::string_view peer) {
  if (!absl::ConsumePrefix(&peer, "unix:") ||
      !absl::ConsumePrefix(&peer, NamePrefix()))
    return std::nullopt;
  const std::vector<absl::string_view> numbers = absl::StrSplit(peer, '/');
  ucred credentials = {};
  if (numbers.size() != 3 || !absl::SimpleAtoi(numbers[0], &credentials.pid) ||
      !absl::SimpleAtoi(numbers[1], &credentials.uid) ||
      !absl::SimpleAtoi(numbers[2], &credentials.gid))
    return std::nullopt;
  return credentials;
}

std::string Describe(const ucred& process) {
  return absl::StrCat("uid ", process.uid, ", pid ", process.pid);
}

}  // namespace gammad

extern "C" int getpeername(int socket, sockaddr* name,
                           socklen_t* size) noexcept {
  const std::optional<ucred> peer = gammad::IsAcceptedUnixSocket(socket)
                                        ? gammad::CredentialsOf(socket)
                                        : std::nullopt;
  if (!peer) return syscall(SYS_getpeername, socket, name, size);
  sockaddr_un made = {AF_UNIX, {}};
  absl::StrCat(gammad::NamePrefix(), peer->pid, "/", peer->uid, "/", peer->gid)
      .copy(made.sun_path, sizeof(made.sun_path) - 1);
  std::memcpy(name, &made, std::min<size_t>(*size, sizeof(made)));
  *size = sizeof(made);
  return 0;
}
