#include "server/backends/gpu/workbench.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "common/never_freed.h"
#include "common/status_macros.h"

namespace gammad {

absl::StatusOr<std::unique_ptr<Workbench>> Workbench::Create(
    std::shared_ptr<GpuContext> context, Conversions conversions) {
  auto bench = std::make_unique<Workbench>();
  GAMMAD_ASSIGN_OR_RETURN(bench->stream, context->NewStream(conversions));
  GAMMAD_ASSIGN_OR_RETURN(const Grid fill, bench->stream->Load(Kernel::kFill));
  bench->limits = {
      .fill_bytes =
          std::max<size_t>(3 * fill.stride() * sizeof(double), 4 << 20),
      // A histogram's counts have 32 bits.
      .slice_blocks = std::min<uint64_t>(
          std::bit_ceil(64 * fill.stride() / kBlockSize), 1 << 20)};
  const size_t leaf_bytes = bench->limits.slice_blocks * sizeof(Summary);
  const auto on_device = [&context](size_t bytes) {
    return context->Allocate(Memory::kDevice, bytes);
  };
  GAMMAD_ASSIGN_OR_RETURN(bench->staging, on_device(bench->limits.fill_bytes));
  GAMMAD_ASSIGN_OR_RETURN(bench->leaves, on_device(leaf_bytes));
  GAMMAD_ASSIGN_OR_RETURN(
      bench->parents, on_device(leaf_bytes / kMergeWidth + sizeof(Summary)));
  GAMMAD_ASSIGN_OR_RETURN(bench->device_exchange, on_device(sizeof(Exchange)));
  GAMMAD_ASSIGN_OR_RETURN(bench->host_exchange,
                          context->Allocate(Memory::kHost, sizeof(Exchange)));
  bench->context = std::move(context);
  return bench;
}

Stranded::~Stranded() {
  Sweep();
  for (auto& bench : benches_) NeverFreed(bench.release());
}

void Stranded::Add(std::unique_ptr<Workbench> bench) {
  {
    const absl::MutexLock lock(&mutex_);
    benches_.push_back(std::move(bench));
  }
  Sweep();
}

bool Stranded::Sweep() {
  const absl::MutexLock lock(&mutex_);
  std::erase_if(benches_, [](const auto& bench) {
    return bench->stream->Finished().value_or(true);
  });
  return benches_.empty();
}

}  // namespace gammad
