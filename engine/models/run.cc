#include "engine/models/run.h"

#include <algorithm>
#include <utility>

#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "kernels/cpu/float_mode.h"

namespace gammad {

ScenarioRun::ScenarioRun(Work work, Queue& queue, uint64_t most_bytes,
                         bool explains)
    : work_(std::move(work)),
      queue_(queue),
      explains_(explains),
      layout_(ColumnLayout::For(work_, work_.count,
                                queue.limits().is_gpu
                                    ? queue.limits().lanes
                                    : MostCpuLanes(*work_.model),
                                most_bytes, queue.limits().is_gpu)),
      column_{work_.offset, 0},
      end_(work_.range().end()) {
  StartColumn();
}

// On the CPU, a column that is a whole block is the quickest.
void ScenarioRun::StartColumn() {
  const uint64_t offset = column_.end();
  const uint64_t left = end_ - offset;
  column_ = {offset, left <= layout_.lanes
                         ? left
                         : layout_.lanes - offset % layout_.lanes};
  machine_.Start(column_,
                 layout_.results + (offset - work_.offset) * work_.values(),
                 explains_);
}

absl::StatusOr<bool> ScenarioRun::Advance() {
  const cpu::DefaultFloatMode mode;
  const Stopwatch turn;
  if (memory_ == nullptr) {
    GAMMAD_ASSIGN_OR_RETURN(
        memory_, queue_.LendColumns(layout_.bytes(), work_.model->tables));
  }
  auto* const memory = reinterpret_cast<double*>(memory_.get());
  do {
    const Tape& tape = machine_.Record();
    StepTotals totals = {};
    if (!tape.empty()) {
      GAMMAD_ASSIGN_OR_RETURN(totals, queue_.Play(tape, memory));
    }
    if (totals.first_failed != 0) {
      // An earlier scenario may yet fail at a later step.
      if (~totals.first_failed >= column_.count)
        return absl::DataLossError("a model's steps name a wrong scenario");
      failed_ = end_ = column_.offset + ~totals.first_failed;
      column_.count = 0;
    } else {
      machine_.Hear(totals, memory);
      if (!machine_.done()) continue;
    }
    if (column_.end() == end_) return true;
    StartColumn();
  } while (turn.Elapsed() < absl::Milliseconds(1));
  return false;
}

absl::Status ScenarioRun::Finish() {
  while (true) {
    const absl::StatusOr<bool> over = Advance();
    if (over.value_or(true)) return over.status();
  }
}

KernelJob ScenarioRun::JobOf(Range scenarios) const {
  KernelJob job = SliceOf(JobFor(work_), scenarios.offset,
                          scenarios.count * work_.values());
  const uint64_t place =
      layout_.results + (scenarios.offset - work_.offset) * work_.values();
  job.stored = reinterpret_cast<uintptr_t>(memory_.get()) + 1 +
               (place - job.offset) * sizeof(double);
  return job;
}

absl::StatusOr<std::vector<std::byte>> ScenarioRun::Fetch(
    Range scenarios) const {
  const KernelJob job = JobOf(scenarios);
  const auto bytes = std::make_shared<std::vector<std::byte>>(BytesOf(job));
  GAMMAD_RETURN_IF_ERROR(
      queue_.Fill(job, {Memory::kHost, Buffer(bytes, bytes->data())}));
  return *bytes;
}

}  // namespace gammad
