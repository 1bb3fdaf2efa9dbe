#include "kernels/columns/tape.h"

#include "common/status_macros.h"

namespace gammad {

absl::Status Tape::ForEach(
    absl::FunctionRef<absl::Status(size_t, size_t)> on_steps,
    absl::FunctionRef<absl::Status(const ColumnFill&)> on_fill) const {
  size_t next = 0;
  const auto take_steps = [&](size_t end) {
    while (next < end) {
      const size_t first = next++;
      if (steps[first].op == Op::kFence) continue;
      while (next < end && steps[next].op != Op::kFence &&
             steps[next].lanes == steps[first].lanes)
        ++next;
      GAMMAD_RETURN_IF_ERROR(on_steps(first, next));
    }
    return absl::OkStatus();
  };
  for (const ColumnFill& fill : fills) {
    GAMMAD_RETURN_IF_ERROR(take_steps(fill.after_steps));
    GAMMAD_RETURN_IF_ERROR(on_fill(fill));
  }
  return take_steps(steps.size());
}

}  // namespace gammad
