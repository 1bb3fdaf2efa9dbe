// Any message on the descriptor socket, with 0 to 4 descriptors as its first
// byte says: only a well-formed one is accepted, and none leaks a descriptor.

#include <fcntl.h>
#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "common/descriptor_socket.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::array<int, 2> ends{};
  if (size == 0 || socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()) != 0)
    return 0;
  const gammad::Descriptor sender(ends[0]);
  const gammad::Descriptor receiver(ends[1]);
  const auto lowest_free = [] {
    return gammad::Descriptor(dup(STDERR_FILENO)).get();
  };
  const int before = lowest_free();

  const std::vector<int> fds(data[0] % 5, STDERR_FILENO);
  std::vector<uint8_t> text(data + 1, data + size);
  iovec piece = {text.data(), text.size()};
  std::array<cmsghdr, 2> control = {
      {{CMSG_LEN(fds.size() * sizeof(int)), SOL_SOCKET, SCM_RIGHTS}}};
  std::copy(fds.begin(), fds.end(),
            reinterpret_cast<int*>(CMSG_DATA(control.data())));
  const msghdr message = {nullptr,
                          0,
                          &piece,
                          1,
                          control.data(),
                          CMSG_SPACE(fds.size() * sizeof(int)),
                          0};
  if (sendmsg(sender.get(), &message, 0) < 0) std::abort();

  const bool well_formed = text.size() == 24 &&
                           std::memcmp(text.data(), "gammad1\n", 8) == 0 &&
                           fds.size() <= 2;
  const bool accepted = gammad::ReceiveLeaseMessage(receiver.get()).ok();
  if (accepted != well_formed || lowest_free() != before) std::abort();
  return 0;
}
