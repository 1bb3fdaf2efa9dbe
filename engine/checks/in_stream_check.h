// How a GPU proves the kernels that run on a caller's stream.
#ifndef GAMMAD_ENGINE_CHECKS_IN_STREAM_CHECK_H_
#define GAMMAD_ENGINE_CHECKS_IN_STREAM_CHECK_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/gpu/gpu_context.h"
#include "kernels/gpu/modules.h"

namespace gammad {

// A stream of the engine's own in a caller's context, and as much memory on the
// host as on the device. The memory is kept, because CUDA frees none without
// waiting for every stream.
struct PrivateStream {
  // Room for more than a grid stride of 16-bit samples on a whole Max 1550.
  static constexpr size_t kBytes = 12 << 20;

  static absl::StatusOr<std::unique_ptr<PrivateStream>> Open(
      GpuContext& context);

  absl::Status Await() const;

  Buffer host;
  Buffer device;
  std::unique_ptr<CommandStream> stream;
};

// Runs an InStreamModule on the known answers, and then compares a
// long launch with the CPU's. Wrong bits give DATA_LOSS.
absl::Status TestInStream(const PrivateStream& own, Module module);

// A launch like that test's long one, of which only the two ends are fetched.
// The stream and its memory are the probe's until it has finished.
struct Probe {
  // It does not wait.
  static absl::StatusOr<Probe> Start(const PrivateStream& own, Module module);

  // Once the stream has finished.
  bool Matches(const PrivateStream& own) const;

  Module module;
  std::vector<std::byte> expected;
};

}  // namespace gammad

#endif  // GAMMAD_ENGINE_CHECKS_IN_STREAM_CHECK_H_
