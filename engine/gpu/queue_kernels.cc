#include "engine/gpu/queue_kernels.h"

#include <algorithm>
#include <bit>

#include "engine/gpu/launch.h"

namespace gammad {
namespace {

constexpr KernelId kMergeKernel = {kGamma, Kernel::kMerge};
constexpr KernelId kStoredReduce = {kGamma, Kernel::kStoredReduce};
constexpr KernelId kStoredHistogram = {kGamma, Kernel::kStoredHistogram};
constexpr KernelId kTallyKernel = {kGamma, Kernel::kTally};
constexpr KernelId kListSlots = {kGamma, Kernel::kListSlots};

KernelId FillKernelFor(DistributionNumber distribution, bool has_arrays) {
  if (distribution != kGamma)
    return SamplerOf(InStreamModule(distribution, has_arrays));
  return {kGamma, has_arrays ? Kernel::kEachFill : Kernel::kFill};
}

}  // namespace

KernelId QueueKernels::FillKernelOf(const KernelJob& job) {
  if (job.stored != 0) return {kGamma, Kernel::kStoredFill};
  return FillKernelFor(job.distribution, job.arrays != 0);
}

absl::StatusOr<uint64_t> QueueKernels::Load(Module module) {
  KernelId maker = SamplerOf(module);
  if (module.operation == Operation::kColumns) {
    maker = {kGamma, Kernel::kSteps};
  } else if (module.operation != Operation::kListedFill &&
             (module.distribution != kGamma ||
              module.operation == Operation::kTally)) {
    maker = FillKernelFor(module.distribution,
                          module.operation == Operation::kEachFill);
    if (module.operation > Operation::kEachFill)
      GAMMAD_RETURN_IF_ERROR(stream_.Load(kTallyKernel).status());
  }
  GAMMAD_ASSIGN_OR_RETURN(const Grid grid, stream_.Load(maker));
  return grid.stride();
}

absl::Status QueueKernels::SendOperands(const KernelJob& job) {
  SmallArrays& host = *resources_.on_host();
  const size_t width = std::max(job.width, 1U);
  if (job.shared_row != 0)
    std::copy_n(std::bit_cast<const double*>(job.shared_row), width,
                host.operands[0]);
  for (size_t k = 0; k < InfoOf(job.distribution).parameters().size(); ++k) {
    size_t count = StrideOf(job, k) != 0           ? job.count * width
                   : job.shared_row != 0 && k == 0 ? width
                                                   : 0;
    // Gamma's kernel reads a scalar beside an array as an array of one element.
    if (count == 0 && job.arrays != 0 && job.distribution == kGamma)
      host.operands[k][count++] = job.scalars[k];
    if (count == 0) continue;
    GAMMAD_RETURN_IF_ERROR(
        stream_.CopyToDevice(resources_.on_device()->operands[k],
                             host.operands[k], count * sizeof(double)));
  }
  return absl::OkStatus();
}

cpu::Arrays QueueKernels::ArraysIn(const SmallArrays* side,
                                   const KernelJob& job, uint64_t skipped) {
  cpu::Arrays arrays;
  for (uint32_t k = 0; k < kMostOperands; ++k)
    arrays[k] = side->operands[k] +
                skipped * StrideOf(job, k) * std::max(job.width, 1U);
  return arrays;
}

absl::Status QueueKernels::Fill(const KernelJob& job, uint64_t skipped,
                                void* out) {
  return Fill(job, ArraysIn(resources_.on_device(), job, skipped), nullptr,
              out);
}

absl::Status QueueKernels::Fill(const KernelJob& job, const cpu::Arrays& arrays,
                                const uint64_t* indices, void* out) {
  const KernelId id = indices != nullptr
                          ? KernelId{job.distribution, Kernel::kListedFill}
                          : FillKernelOf(job);
  const auto [a, b, c, d] = arrays;
  if (id.kernel == Kernel::kStoredFill)
    return LaunchOver(stream_, std::nullopt, id, job,
                      std::bit_cast<const double*>(StoredAt(job, job.offset)),
                      out);
  if (id.kernel == Kernel::kFill)
    return LaunchOver(stream_, std::nullopt, id, job, out);
  if (id.kernel == Kernel::kEachFill)
    return LaunchOver(stream_, std::nullopt, id, job, a, b, c, d, out);
  KernelJob launch = job;
  if (job.shared_row != 0) launch.arrays |= 1;
  const InStreamPointers none = {nullptr};
  ArrayLayout layout = DenseLayout(job);
  layout.places.listed = indices != nullptr ? 1 : 0;
  return LaunchOver(stream_, std::nullopt, id, launch, layout, a, b, c, d,
                    none.seed, indices, none.first_bad, out);
}

absl::Status QueueKernels::InPieces(
    KernelJob job, absl::FunctionRef<absl::Status(const KernelJob&)> use) {
  if (job.dtype == Dtype::kI64) job.dtype = Dtype::kF64;
  const uint64_t most = resources_.limits.fill_bytes / SizeOf(job.dtype) /
                        kBlockSize * kBlockSize;
  const uint64_t end = job.offset + job.count;
  for (uint64_t offset = job.offset; offset < end;) {
    KernelJob piece = SliceOf(
        job, offset, std::min(end - offset, most - offset % kBlockSize));
    GAMMAD_RETURN_IF_ERROR(Fill(piece, 0, resources_.staging.get()));
    piece.width = 0;
    GAMMAD_RETURN_IF_ERROR(use(piece));
    offset += piece.count;
  }
  return absl::OkStatus();
}

absl::Status QueueKernels::Reduce(const KernelJob& job, MomentSums* leaves) {
  GAMMAD_RETURN_IF_ERROR(stream_.Load(kMergeKernel).status());
  if (job.distribution == kGamma)
    return LaunchOver(stream_, std::nullopt, {kGamma, Kernel::kReduce}, job,
                      leaves);
  return InPieces(job, [&](const KernelJob& piece) {
    return LaunchOver(stream_, std::nullopt, kStoredReduce, piece,
                      resources_.staging.get(),
                      leaves + (FirstBlock(piece) - FirstBlock(job)));
  });
}

absl::Status QueueKernels::Merge(MomentSums* nodes, uint32_t count,
                                 uint32_t width, MomentSums* merged) {
  return stream_.Launch(std::nullopt, kMergeKernel, count / width,
                        std::array{KernelArgument(nodes), KernelArgument(width),
                                   KernelArgument(merged)});
}

absl::Status QueueKernels::Histogram(const KernelJob& job) {
  SmallArrays* const device = resources_.on_device();
  if (job.distribution == kGamma)
    return LaunchOver(stream_, std::nullopt, {kGamma, Kernel::kHistogram}, job,
                      &device->binning, +device->counts);
  return InPieces(job, [&](const KernelJob& piece) {
    return LaunchOver(stream_, std::nullopt, kStoredHistogram, piece,
                      resources_.staging.get(), &device->binning,
                      +device->counts);
  });
}

absl::Status QueueKernels::Tally(const KernelJob& job, uint32_t slot_count,
                                 SlotWords* slots, ListedSlot* list) {
  SmallArrays* const device = resources_.on_device();
  GAMMAD_RETURN_IF_ERROR(stream_.Zero(slots, slot_count * sizeof(SlotWords)));
  GAMMAD_RETURN_IF_ERROR(stream_.Zero(&device->listed_slots, sizeof(uint32_t)));
  GAMMAD_RETURN_IF_ERROR(InPieces(job, [&](const KernelJob& piece) {
    return LaunchOver(stream_, std::nullopt, kTallyKernel, piece,
                      resources_.staging.get(), &device->plan, slots);
  }));
  GAMMAD_ASSIGN_OR_RETURN(const Grid grid, stream_.Load(kListSlots));
  uint32_t* const listed = &device->listed_slots;
  return stream_.Launch(
      std::nullopt, kListSlots, GroupsFor(grid, SliceOf({}, 0, slot_count)),
      std::array{KernelArgument(slots), KernelArgument(slot_count),
                 KernelArgument(listed), KernelArgument(list)});
}

}  // namespace gammad
