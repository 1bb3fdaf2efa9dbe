// How kernels are launched and awaited, for the daemon's queues and for a
// caller's alike.
#ifndef GAMMAD_ENGINE_GPU_LAUNCH_H_
#define GAMMAD_ENGINE_GPU_LAUNCH_H_

#include <array>
#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/status_macros.h"
#include "engine/gpu/command_stream.h"
#include "kernels/work/strided.h"

namespace gammad {

// No more groups than run at once, so that each loads its table once.
uint32_t GroupsFor(const Grid& grid, const KernelJob& job);

// Launches a kernel that makes the job's samples, and takes these arguments
// after the job.
template <typename... Arguments>
absl::Status LaunchOver(CommandStream& stream, const CallersQueue& on,
                        KernelId id, const KernelJob& job,
                        const Arguments&... arguments) {
  GAMMAD_ASSIGN_OR_RETURN(const Grid grid, stream.Load(id));
  return stream.Launch(
      on, id, GroupsFor(grid, job),
      std::array{KernelArgument(job), KernelArgument(arguments)...});
}

// Addresses on the device, as kernels/gpu/in_stream-inl.h describes them.
struct InStreamPointers {
  void* out;
  const uint64_t* seed = nullptr;
  const uint64_t* offset = nullptr;
  uint32_t* first_bad = nullptr;
};

// The module that LaunchStrided takes for this work.
Module InStreamModuleOf(const StridedWork& strided);

// For one launch of ForEachLaunch, whose arrays are on the device.
absl::Status LaunchStrided(CommandStream& stream, const CallersQueue& on,
                           Module module, const StridedWork& launch,
                           const InStreamPointers& pointers);

// Sleeps until the stream's own commands have finished. It does not poll during
// the first half of the time that they are expected to take.
absl::Status Await(CommandStream& stream, absl::Duration hang_timeout,
                   absl::Duration expected = absl::ZeroDuration());

}  // namespace gammad

#endif  // GAMMAD_ENGINE_GPU_LAUNCH_H_
