#include "engine/gpu/launch.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/stopwatch.h"
#include "kernels/gpu/geometry.h"

namespace gammad {

uint32_t GroupsFor(const Grid& grid, const KernelJob& job) {
  if (job.width != 0)
    return std::min<uint64_t>((job.count - 1) / RowsInTile(job.width) + 1,
                              grid.resident_groups);
  const uint64_t span = job.offset % grid.group.samples + job.count;
  return std::min<uint64_t>((span - 1) / grid.group.samples + 1,
                            grid.resident_groups);
}

Module InStreamModuleOf(const StridedWork& strided) {
  if (strided.runs != nullptr || strided.indices != nullptr)
    return ScatteredModule(strided.work.distribution);
  return InStreamModule(
      strided.work.distribution,
      !std::ranges::all_of(strided.arrays, &StridedArray::has_one_element));
}

absl::Status LaunchStrided(CommandStream& stream, const CallersQueue& on,
                           Module module, const StridedWork& launch,
                           const InStreamPointers& pointers) {
  const auto& [a, b, c, d] = launch.arrays;
  KernelJob job = JobFor(launch.work);
  const uint64_t* const offset =
      launch.indices != nullptr ? launch.indices + std::exchange(job.offset, 0)
                                : pointers.offset;
  return LaunchOver(stream, on, SamplerOf(module), job, LayoutOf(launch),
                    a.data, b.data, c.data, d.data, pointers.seed, offset,
                    pointers.first_bad, pointers.out);
}

// The drivers' own waits spin, or cannot time out. Sleeping for an eighth of
// the time so far adds at most that much.
absl::Status Await(CommandStream& stream, absl::Duration hang_timeout,
                   absl::Duration expected) {
  for (const Stopwatch waiting;;) {
    // Read first: a process that was suspended must look again before it
    // judges.
    const absl::Duration waited = waiting.Elapsed();
    GAMMAD_ASSIGN_OR_RETURN(const bool finished, stream.Finished());
    if (finished) return absl::OkStatus();
    if (waited > hang_timeout) {
      return absl::DeadlineExceededError(absl::StrCat(
          "the device hung for ", absl::FormatDuration(hang_timeout)));
    }
    absl::SleepFor(std::clamp(std::max(waited / 8, expected / 2 - waited),
                              absl::Microseconds(10), absl::Milliseconds(10)));
  }
}

}  // namespace gammad
