#include "engine/summaries/accumulators.h"

#include <algorithm>
#include <utility>

#include "common/status_macros.h"
#include "kernels/cpu/kernel.h"
#include "kernels/summaries/binning.h"
#include "kernels/work/work.h"

namespace gammad {
namespace {

absl::Status AppendLeaves(uint64_t offset, std::span<const double> values,
                          MomentsState& state) {
  while (!values.empty()) {
    const size_t count = FirstSubtreeCount(offset, values.size(), 1);
    GAMMAD_RETURN_IF_ERROR(
        state.Append({offset, cpu::ReduceLeaf(offset, values.first(count))}));
    offset += count;
    values = values.subspan(count);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<MomentsState> ReduceOn(Queue& queue, const KernelJob& job) {
  MomentsState state;
  const uint64_t end = job.offset + job.count;
  const uint64_t blocks =
      SamplesWorth(queue.limits().slice_blocks, EffortOf(job));
  for (uint64_t offset = job.offset; offset < end;) {
    const uint64_t count = FirstSubtreeCount(offset, end - offset, blocks);
    GAMMAD_ASSIGN_OR_RETURN(const MomentSums summary,
                            queue.Reduce(SliceOf(job, offset, count)));
    GAMMAD_RETURN_IF_ERROR(state.Append({offset, summary}));
    offset += count;
  }
  return state;
}

uint64_t Accumulator::SliceSize(uint64_t blocks) const {
  const uint64_t size = SamplesWorth(blocks * kBlockSize, EffortOf(work_));
  return IsCostly() ? std::min<uint64_t>(size, kMaxElements)
                    : std::max<uint64_t>(size, kBlockSize);
}

absl::Status Accumulator::Take(Range slice, Queue& queue,
                               const std::string& device) {
  const KernelJob job = SliceOf(job_, slice.offset, slice.count);
  if (IsCostly()) {
    const auto made = std::make_shared<std::vector<double>>(slice.count);
    const Buffer bytes(made, reinterpret_cast<std::byte*>(made->data()));
    GAMMAD_RETURN_IF_ERROR(queue.Fill(job, {Memory::kHost, bytes}));
    GAMMAD_RETURN_IF_ERROR(
        AddValues(slice.offset, WidenAll(job.dtype, bytes.get(), slice.count)));
  } else {
    GAMMAD_RETURN_IF_ERROR(AddFrom(queue, job));
  }
  Credit(device);
  return absl::OkStatus();
}

absl::Status Accumulator::TakeResults(const KernelJob& job, Queue& queue,
                                      const std::string& device) {
  GAMMAD_RETURN_IF_ERROR(AddFrom(queue, job));
  Credit(device);
  return absl::OkStatus();
}

void Accumulator::Credit(const std::string& device) {
  const std::scoped_lock lock(mutex_);
  devices_.insert(device);
}

bool MomentsAccumulator::HasRoomFor(uint64_t offset) const {
  const std::scoped_lock lock(mutex_);
  // How far the other devices may run ahead of one that is stuck.
  return offset == next_ || waiting_bytes_ < 448 << 10;
}

bool MomentsAccumulator::IsBetweenLeaves(uint64_t offset) const {
  return offset % kBlockSize == 0 || offset == work().offset ||
         offset == work().offset + work().count;
}

absl::Status MomentsAccumulator::Add(Range slice, MomentsState state) {
  return AddPart(slice.offset, {slice.count, std::move(state), {}});
}

absl::Status MomentsAccumulator::AddFrom(Queue& queue, const KernelJob& slice) {
  GAMMAD_ASSIGN_OR_RETURN(MomentsState state, ReduceOn(queue, slice));
  return Add({slice.offset, slice.count}, std::move(state));
}

absl::Status MomentsAccumulator::AddValues(uint64_t offset,
                                           std::vector<double> values) {
  const Range slice = {offset, values.size()};
  if (!IsBetweenLeaves(offset) || !IsBetweenLeaves(slice.end()))
    return AddPart(offset, {slice.count, {}, std::move(values)});
  MomentsState state;
  GAMMAD_RETURN_IF_ERROR(AppendLeaves(offset, values, state));
  return Add(slice, std::move(state));
}

absl::Status MomentsAccumulator::AddPart(uint64_t offset, Part part) {
  const auto bytes_of = [](const Part& one) {
    return 2 * sizeof(Subtree) + one.values.size() * sizeof(double);
  };
  const std::scoped_lock lock(mutex_);
  waiting_bytes_ += bytes_of(part);
  waiting_.emplace(offset, std::move(part));
  while (const auto turn = waiting_.extract(next_)) {
    const Part& next = turn.mapped();
    waiting_bytes_ -= bytes_of(next);
    next_ += next.count;
    GAMMAD_RETURN_IF_ERROR(state_.Append(next.state));
    unreduced_.insert(unreduced_.end(), next.values.begin(), next.values.end());
    if (!IsBetweenLeaves(next_)) continue;
    GAMMAD_RETURN_IF_ERROR(
        AppendLeaves(next_ - unreduced_.size(), unreduced_, state_));
    unreduced_.clear();
  }
  return absl::OkStatus();
}

absl::Status HistogramAccumulator::Add(std::span<const uint64_t> counts) {
  if (counts.size() != counts_.size())
    return absl::DataLossError("a histogram has a wrong number of bins");
  const std::scoped_lock lock(mutex_);
  std::ranges::transform(counts_, counts, counts_.begin(), std::plus());
  return absl::OkStatus();
}

absl::Status HistogramAccumulator::AddFrom(Queue& queue,
                                           const KernelJob& slice) {
  GAMMAD_ASSIGN_OR_RETURN(const auto counts, queue.Histogram(slice, *binning_));
  return Add(std::vector<uint64_t>(counts.begin(), counts.end()));
}

absl::Status HistogramAccumulator::AddValues(uint64_t /*offset*/,
                                             std::vector<double> values) {
  const std::vector<uint32_t> counts = PlacesOf(values, edges());
  return Add(std::vector<uint64_t>(counts.begin(), counts.end()));
}

absl::Status TallyAccumulator::Add(const SlotTotals& totals) {
  const std::scoped_lock lock(mutex_);
  return sum_.Add(totals);
}

absl::Status TallyAccumulator::AddFrom(Queue& queue, const KernelJob& slice) {
  GAMMAD_ASSIGN_OR_RETURN(const SlotTotals totals, queue.Tally(slice, plan_));
  return Add(totals);
}

absl::Status TallyAccumulator::AddValues(uint64_t /*offset*/,
                                         std::vector<double> values) {
  return Add(TallyOf(values, *plan_));
}

}  // namespace gammad
