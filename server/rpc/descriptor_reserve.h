// Clients' connections may not take all the descriptors that `ulimit -n`
// allows. The daemon needs some to make rings, to read its credentials again
// and to test a GPU.

#ifndef GAMMAD_SERVER_RPC_DESCRIPTOR_RESERVE_H_
#define GAMMAD_SERVER_RPC_DESCRIPTOR_RESERVE_H_

#include <sys/eventfd.h>
#include <sys/resource.h>

#include <algorithm>

#include "common/descriptor.h"

namespace gammad {

inline rlim_t DescriptorLimit() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur;
}

// Whether a client may keep this new descriptor. The system always hands out
// the lowest free number, so the reserve is simply the highest numbers.
inline bool IsBelowReserve(const Descriptor& descriptor) {
  const rlim_t limit = DescriptorLimit();
  const rlim_t reserve = std::min<rlim_t>(limit / 4, 256);
  return descriptor.valid() &&
         static_cast<rlim_t>(descriptor.get()) < limit - reserve;
}

inline bool HasRoomForConnection() {
  return IsBelowReserve(Descriptor(eventfd(0, EFD_CLOEXEC)));
}

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_DESCRIPTOR_RESERVE_H_
