#include "engine/gpu/queue_resources.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "common/never_freed.h"
#include "common/status_macros.h"

namespace gammad {

absl::StatusOr<std::unique_ptr<QueueResources>> QueueResources::Create(
    std::shared_ptr<GpuContext> context, Conversions conversions) {
  auto resources = std::make_unique<QueueResources>();
  GAMMAD_ASSIGN_OR_RETURN(resources->stream, context->NewStream(conversions));
  GAMMAD_ASSIGN_OR_RETURN(const Grid fill,
                          resources->stream->Load({kGamma, Kernel::kFill}));
  resources->limits = {
      .fill_bytes =
          std::max<size_t>(3 * fill.stride() * sizeof(double), 4 << 20),
      // A histogram's counts have 32 bits.
      .slice_blocks = std::min<uint64_t>(
          std::bit_ceil(64 * fill.stride() / kBlockSize), 1 << 20),
      .lanes = static_cast<uint32_t>(std::clamp<uint64_t>(
          std::bit_ceil(fill.stride()) * 4, kBlockSize, kMostGpuLanes)),
      .is_gpu = true};
  const size_t leaf_bytes = resources->limits.slice_blocks * sizeof(MomentSums);
  const auto on_device = [&context](size_t bytes) {
    return context->Allocate(Memory::kDevice, bytes);
  };
  GAMMAD_ASSIGN_OR_RETURN(resources->staging,
                          on_device(resources->limits.fill_bytes));
  GAMMAD_ASSIGN_OR_RETURN(resources->leaves, on_device(leaf_bytes));
  GAMMAD_ASSIGN_OR_RETURN(
      resources->parents,
      on_device(leaf_bytes / kMergeWidth + sizeof(MomentSums)));
  GAMMAD_ASSIGN_OR_RETURN(resources->device_arrays,
                          on_device(sizeof(SmallArrays)));
  GAMMAD_ASSIGN_OR_RETURN(
      resources->host_arrays,
      context->Allocate(Memory::kHost, sizeof(SmallArrays)));
  resources->context = std::move(context);
  return resources;
}

HungQueues::~HungQueues() {
  Sweep();
  for (auto& resources : kept_) NeverFreed(resources.release());
}

void HungQueues::Add(std::unique_ptr<QueueResources> resources) {
  {
    const absl::MutexLock lock(&mutex_);
    kept_.push_back(std::move(resources));
  }
  Sweep();
}

bool HungQueues::Sweep() {
  const absl::MutexLock lock(&mutex_);
  std::erase_if(kept_, [](const auto& resources) {
    return resources->stream->Finished().value_or(true);
  });
  return kept_.empty();
}

}  // namespace gammad
