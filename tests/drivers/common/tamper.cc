#include "tests/drivers/common/tamper.h"

#include <cstddef>
#include <cstring>

#include "kernels/job.h"

namespace gammad::drivers {
namespace {

size_t ElementSize(Dtype dtype) {
  if (dtype == Dtype::kF64) return 8;
  return dtype == Dtype::kF32 ? 4 : 2;
}

void RepeatFirstStride(const Launch& launch, std::byte* out) {
  Job job;
  const auto& first = launch.arguments.front().bytes;
  if (first.size() != sizeof(job)) return;
  std::memcpy(&job, first.data(), sizeof(job));
  const size_t stride = launch.groups * kBlockSize * ElementSize(job.dtype);
  const size_t size = job.count * ElementSize(job.dtype);
  for (size_t i = stride; i < size; ++i) out[i] = out[i - stride];
}

}  // namespace

void Tamper(const Launch& launch, const Faults& faults) {
  std::byte* out = nullptr;
  for (const Argument& argument : launch.arguments) {
    if (argument.is_pointer) out = argument.pointer();
  }
  if (out == nullptr) return;

  if (faults.repeat && launch.kernel.ends_with("fill")) {
    RepeatFirstStride(launch, out);
  }
  const bool reduce = launch.kernel.ends_with("reduce");
  const bool merge = launch.kernel.ends_with("merge");
  if (faults.corrupt || (faults.corrupt_reduce && reduce) ||
      (faults.corrupt_merge && merge)) {
    // A wrong count would be too easy to notice, and the same bit in a merge
    // would undo the flip in the summary that it was given.
    const size_t at = reduce || merge ? offsetof(Summary, mean_high) : 0;
    out[at] ^= merge ? std::byte{2} : std::byte{1};
  }
}

}  // namespace gammad::drivers
