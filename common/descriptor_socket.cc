#include "common/descriptor_socket.h"

#include <array>
#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad {
namespace {

constexpr absl::string_view kMagic = "gammad1\n";
constexpr size_t kMostDescriptors = 2;

struct alignas(cmsghdr) Control {
  char bytes[CMSG_SPACE(kMostDescriptors * sizeof(int))];
};

// `attach` is bind or connect.
absl::StatusOr<Descriptor> Open(const std::string& name, int flags,
                                int (*attach)(int, const sockaddr*,
                                              socklen_t)) {
  sockaddr_un address = {AF_UNIX, {}};
  if (name.empty() || name.size() >= sizeof(address.sun_path)) {
    return absl::FailedPreconditionError(
        absl::StrCat(Quoted(name), " cannot name a socket"));
  }
  name.copy(address.sun_path, name.size());
  if (name.front() == '@') address.sun_path[0] = '\0';
  Descriptor socket(
      ::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0));
  const timeval patience = {10, 0};
  if (!socket.valid() ||
      setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &patience,
                 sizeof(patience)) != 0 ||
      setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &patience,
                 sizeof(patience)) != 0 ||
      TEMP_FAILURE_RETRY(
          attach(socket.get(), reinterpret_cast<sockaddr*>(&address),
                 offsetof(sockaddr_un, sun_path) + name.size())) != 0) {
    return absl::ErrnoToStatus(errno, Quoted(name));
  }
  return socket;
}

}  // namespace

absl::StatusOr<Descriptor> ListenForDescriptors(const std::string& name) {
  GAMMAD_ASSIGN_OR_RETURN(Descriptor socket, Open(name, SOCK_NONBLOCK, bind));
  if (listen(socket.get(), SOMAXCONN) != 0)
    return absl::ErrnoToStatus(errno, "listen");
  return socket;
}

absl::StatusOr<Descriptor> ConnectForDescriptors(const std::string& name) {
  return Open(name, 0, connect);
}

absl::Status SendLeaseMessage(int socket, absl::string_view lease,
                              std::span<const int> descriptors) {
  std::string text = absl::StrCat(kMagic, lease);
  iovec data = {text.data(), text.size()};
  Control control{};
  msghdr message{};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  if (descriptors.size() > kMostDescriptors)
    return absl::InternalError("too many descriptors");
  if (!descriptors.empty()) {
    message.msg_control = &control;
    message.msg_controllen = CMSG_SPACE(descriptors.size_bytes());
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    *header = {CMSG_LEN(descriptors.size_bytes()), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), descriptors.data(),
                descriptors.size_bytes());
  }
  if (sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0) {
    return absl::ErrnoToStatus(errno, "sending a ring");
  }
  return absl::OkStatus();
}

absl::StatusOr<LeaseMessage> ReceiveLeaseMessage(int socket) {
  std::array<char, kMagic.size() + kLeaseBytes> text{};
  iovec data = {text.data(), text.size()};
  Control control{};
  msghdr message{};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  message.msg_control = &control;
  message.msg_controllen = sizeof(control);
  const ssize_t size =
      TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
  if (size < 0) return absl::ErrnoToStatus(errno, "receiving a ring");

  // Owned before anything is judged, so that no refusal leaks them.
  LeaseMessage result;
  for (cmsghdr* header = CMSG_FIRSTHDR(&message); header != nullptr;
       header = CMSG_NXTHDR(&message, header)) {
    if (header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS)
      continue;
    for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= header->cmsg_len;
         at += sizeof(int)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(header) + at, sizeof(fd));
      result.descriptors.emplace_back(fd);
    }
  }
  if (size == 0)
    return absl::UnavailableError("the daemon closed its descriptor socket");
  absl::string_view lease(text.data(), size);
  if ((message.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) != 0 ||
      !absl::ConsumePrefix(&lease, kMagic)) {
    return absl::FailedPreconditionError(
        "the descriptor socket sent an unknown message");
  }
  if (lease.size() != kLeaseBytes) {
    return absl::PermissionDeniedError(
        "the daemon shares no memory with this user");
  }
  result.lease = std::string(lease);
  return result;
}

}  // namespace gammad
