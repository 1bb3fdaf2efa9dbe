#ifndef GAMMAD_ENGINE_GPU_GPU_CONTEXT_H_
#define GAMMAD_ENGINE_GPU_GPU_CONTEXT_H_

#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"
#include "engine/device.h"
#include "engine/gpu/command_stream.h"

namespace gammad {

// Every vendor shares device memory in pages of this size.
constexpr size_t kSharedPageBytes = 2 << 20;

// A driver's context and the modules in it. Thread-safe. Its buffers and
// streams keep it alive.
class GpuContext {
 public:
  virtual ~GpuContext() = default;

  virtual absl::StatusOr<Buffer> Allocate(Memory memory, size_t bytes) = 0;
  // `bytes` is a multiple of kSharedPageBytes. The memory holds anything.
  virtual absl::StatusOr<SharedBuffer> AllocateShared(size_t bytes) = 0;
  // As Device::Pin.
  virtual Buffer Pin(Buffer memory, size_t bytes) = 0;
  virtual absl::StatusOr<std::unique_ptr<CommandStream>> NewStream(
      Conversions conversions) = 0;
};

}  // namespace gammad

#endif  // GAMMAD_ENGINE_GPU_GPU_CONTEXT_H_
