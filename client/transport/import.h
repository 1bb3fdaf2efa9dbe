// Brings the daemon's device memory into the caller's own GPU context. The
// vendor's library is the one that the caller has loaded. Internal to the
// library.

#ifndef GAMMAD_CLIENT_TRANSPORT_IMPORT_H_
#define GAMMAD_CLIENT_TRANSPORT_IMPORT_H_

#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"
#include "gammad/device_target.h"

namespace gammad {

// Each leaves `fd` open, and lets go of the memory when the last copy goes.
absl::StatusOr<std::shared_ptr<std::byte>> ImportLevelZero(
    const DeviceTarget& target, int fd, size_t bytes);

absl::StatusOr<std::shared_ptr<std::byte>> Import(const DeviceTarget& target,
                                                  int fd, size_t bytes);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_TRANSPORT_IMPORT_H_
