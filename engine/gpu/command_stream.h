// The little that differs between vendors in running a kernel.
#ifndef GAMMAD_ENGINE_GPU_COMMAND_STREAM_H_
#define GAMMAD_ENGINE_GPU_COMMAND_STREAM_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/gpu/modules.h"

namespace gammad {

// What a device makes of a kernel.
struct Grid {
  // The samples that its groups take before they start on their second units.
  uint64_t stride() const { return uint64_t{resident_groups} * group.samples; }

  Group group;
  uint32_t resident_groups;  // How many run at once.
};

struct KernelArgument {
  // For a pointer, its own size is meant.
  template <typename T>
  explicit KernelArgument(const T& value)
      // NOLINTNEXTLINE(bugprone-sizeof-expression)
      : data(&value), size(sizeof(T)), is_pointer(std::is_pointer_v<T>) {}

  const void* data;
  size_t size;
  bool is_pointer;
};

// The handle of a queue that the caller owns in the same context, if work is to
// run there.
using CallersQueue = std::optional<void*>;

// Commands that run in order, without blocking the caller. One that is refused
// never runs. For one thread at a time. Destroy it only when it has finished or
// failed.
class CommandStream {
 public:
  virtual ~CommandStream() = default;

  // Readies a kernel, the first time. That may have to compile its module.
  virtual absl::StatusOr<Grid> Load(KernelId id) = 0;

  // For a kernel that has been loaded. On a caller's queue it runs in that
  // queue's order, and is no command of this stream.
  virtual absl::Status Launch(const CallersQueue& on, KernelId id,
                              uint32_t groups,
                              std::span<const KernelArgument> arguments) = 0;
  virtual absl::Status CopyToHost(void* to, const void* from, size_t bytes) = 0;
  virtual absl::Status CopyToDevice(void* to, const void* from,
                                    size_t bytes) = 0;
  virtual absl::Status Zero(void* to, size_t bytes) = 0;

  // Whether every command has run and the host can see its result.
  virtual absl::StatusOr<bool> Finished() = 0;
};

}  // namespace gammad

#endif  // GAMMAD_ENGINE_GPU_COMMAND_STREAM_H_
