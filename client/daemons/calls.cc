#include "client/daemons/calls.h"

#include <algorithm>
#include <atomic>

#include "client/transport/broadcasts.h"
#include "client/transport/reader.h"
#include "engine/in_process/cpu.h"

namespace gammad {
namespace {

PendingWork PendingFor(const BoundWork& bound,
                       const std::vector<std::string>& devices,
                       const SampleOptions& options, RequestTag tag) {
  const StridedWork& strided = bound.strided;
  PendingWork pending = {strided.work, bound.columns, strided.work.offset,
                         devices,      options,       std::move(tag)};
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (pending.arrays[k] || !strided.work.operands[k].is_array()) continue;
    pending.arrays[k] = [strided, k](uint64_t first, std::span<double> out) {
      Gather(strided, k, first / strided.work.elements(), out);
      return absl::OkStatus();
    };
  }
  pending.broadcasts = FindBroadcasts(strided);
  return pending;
}

}  // namespace

uint64_t DaemonCalls::NextNumber() {
  static std::atomic<uint64_t> requests = 0;
  return requests.fetch_add(1, std::memory_order_relaxed);
}

absl::Status DaemonCalls::HearOfLosses(const Client& client) {
  return client.daemons_->ledger().Glance();
}

bool DaemonCalls::FillsInProcess(const Work& work) const {
  // About as long to make as an empty call takes.
  constexpr uint64_t kFew = 1 << 16;
  return devices_.empty() &&
         (work.count <=
              kFew / (work.model ? EffortOf(work) : work.elements()) ||
          IsTooWideForADaemon(work) || daemons_->is_own_cpu());
}

absl::Status DaemonCalls::Fill(const BoundWork& bound, void* out,
                               const Progress& progress) const {
  const Progress wanted = [&](uint64_t done) {
    return !(cancellation_ && cancellation_->Sleep()) &&
           (!progress || progress(done));
  };
  const bool here = FillsInProcess(bound.strided.work);
  if (here) GAMMAD_RETURN_IF_ERROR(daemons_->ledger().Glance());
  if (here && !bound.has_columns())
    return FillOnCpu(bound.strided, out, {.progress = wanted});
  PendingWork rest =
      PendingFor(bound, devices_, {},
                 daemons_->TagOf(number_, bound.strided.work.range()));
  auto* next = static_cast<std::byte*>(out);
  if (!here) {
    rest.result = next;
    GAMMAD_ASSIGN_OR_RETURN(const auto reader,
                            OpenReader(daemons_, cancellation_, rest));
    // Once it has fallen back to this process, its batches are only a detour.
    while (reader->transport() != Transport::kInProcess) {
      GAMMAD_ASSIGN_OR_RETURN(const std::optional<Batch> batch, reader->Next());
      if (!batch) return absl::OkStatus();
      if (batch->data.data() != next) std::ranges::copy(batch->data, next);
      next += batch->data.size();
      rest.work.offset += batch->count;
      rest.work.count -= batch->count;
    }
  }
  return FillHere(rest, next, wanted);
}

absl::StatusOr<std::unique_ptr<BatchReader>> DaemonCalls::Read(
    const BoundWork& bound, const SampleOptions& options) const {
  return OpenReader(
      daemons_, cancellation_,
      PendingFor(bound, devices_, options,
                 daemons_->TagOf(number_, bound.strided.work.range())));
}

}  // namespace gammad
