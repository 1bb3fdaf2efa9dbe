// The little that differs between vendors in running a kernel.
#ifndef GAMMAD_SERVER_BACKENDS_GPU_STREAM_H_
#define GAMMAD_SERVER_BACKENDS_GPU_STREAM_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace gammad {

// kernels/gpu/geometry.h gives their arguments.
enum class Kernel { kFill, kEachFill, kHistogram, kReduce, kMerge };
inline constexpr std::array kKernelNames = {"gammad_fill", "gammad_each_fill",
                                            "gammad_histogram", "gammad_reduce",
                                            "gammad_merge"};

struct KernelArgument {
  template <typename T>
  explicit KernelArgument(const T& value) : data(&value), size(sizeof(T)) {}

  const void* data;
  size_t size;
};

// Commands that run in order, without blocking the caller. For one thread at a
// time. Destroy it only when it has finished or failed.
class Stream {
 public:
  // The most commands between two times that Finished() is true.
  static constexpr uint32_t kMaxCommands = 8;

  virtual ~Stream() = default;

  // How many groups of the kernel the device runs at once.
  virtual uint32_t ResidentGroups(Kernel kernel) const = 0;

  virtual absl::Status Launch(Kernel kernel, uint32_t groups,
                              std::span<const KernelArgument> arguments) = 0;
  virtual absl::Status CopyToHost(void* to, const void* from, size_t bytes) = 0;
  virtual absl::Status CopyToDevice(void* to, const void* from,
                                    size_t bytes) = 0;
  virtual absl::Status Zero(void* to, size_t bytes) = 0;

  // Whether every command has run and the host can see its result.
  virtual absl::StatusOr<bool> Finished() = 0;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_BACKENDS_GPU_STREAM_H_
