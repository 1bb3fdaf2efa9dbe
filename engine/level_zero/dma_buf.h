// Versions of Intel's driver differ in which descriptors of a dma-buf they
// close.
#ifndef GAMMAD_ENGINE_LEVEL_ZERO_DMA_BUF_H_
#define GAMMAD_ENGINE_LEVEL_ZERO_DMA_BUF_H_

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "absl/status/statusor.h"
#include "common/descriptor.h"

namespace gammad::ze {

inline absl::StatusOr<Descriptor> Duplicate(int dma_buf) {
  Descriptor copy(fcntl(dma_buf, F_DUPFD_CLOEXEC, 0));
  if (!copy.valid()) return absl::ErrnoToStatus(errno, "duplicating a dma-buf");
  return copy;
}

// Closes `fd` if it still stands for the same buffer as `witness`, and returns
// whether it did. If the driver has closed it, the number may be another file's
// by now.
inline bool CloseIfLeftOpen(int fd, int witness) {
  struct stat now {};
  struct stat expected {};
  const bool open = fstat(fd, &now) == 0 && fstat(witness, &expected) == 0 &&
                    now.st_dev == expected.st_dev &&
                    now.st_ino == expected.st_ino;
  if (open) close(fd);
  return open;
}

}  // namespace gammad::ze

#endif  // GAMMAD_ENGINE_LEVEL_ZERO_DMA_BUF_H_
