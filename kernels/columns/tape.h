// What a device is asked to do to a model's columns, before the host next
// looks.
#ifndef GAMMAD_KERNELS_COLUMNS_TAPE_H_
#define GAMMAD_KERNELS_COLUMNS_TAPE_H_

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "kernels/columns/step.h"
#include "kernels/work/kernel_job.h"

namespace gammad {

// An array of a model's data that scenarios index at random.
using Table = std::shared_ptr<const std::vector<double>>;

// Fills a column from a row of distributions/table.h. A lane whose operands do
// not go together gets NaN.
struct ColumnFill {
  size_t after_steps = 0;
  KernelJob job = {};
  // If job.arrays is set, each operand's column. Its values are in their range.
  std::array<uint32_t, kMostOperands> operands = {};
  // The column of the samples' indices, unless they are the job's own.
  uint32_t indices = kNoPlace;
  uint32_t out = 0;
};

// What a GPU takes at a time.
constexpr size_t kMostTapeSteps = 2048;

struct Tape {
  bool empty() const { return steps.empty() && fills.empty(); }
  void clear() {
    steps.clear();
    fills.clear();
  }

  // Calls these in the tape's order. Steps [first, last) have the same lanes,
  // and no lane of theirs reads what another has written.
  absl::Status ForEach(
      absl::FunctionRef<absl::Status(size_t first, size_t last)> on_steps,
      absl::FunctionRef<absl::Status(const ColumnFill&)> on_fill) const;

  // At most one is a kCount, and one a kList.
  std::vector<ColumnStep> steps;
  std::vector<ColumnFill> fills;
  std::span<const Table> tables;
};

namespace cpu {

// Plays a tape on the calling thread.
StepTotals Play(const Tape& tape, double* memory);

// An Op that has a value, for one lane. Nothing if the lane fails. Both of
// these need the default floating-point mode.
std::optional<double> Compute(Op op, double a, double b = 0, double c = 0,
                              double wait = 0);

}  // namespace cpu
}  // namespace gammad

#endif  // GAMMAD_KERNELS_COLUMNS_TAPE_H_
