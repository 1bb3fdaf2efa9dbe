// A slice of a model's scenarios on one queue, a column at a time.
#ifndef GAMMAD_ENGINE_MODELS_RUN_H_
#define GAMMAD_ENGINE_MODELS_RUN_H_

#include <optional>
#include <string>

#include "engine/device.h"
#include "engine/models/machine.h"

namespace gammad {

class ScenarioRun {
 public:
  // Of the work's whole range, which is not empty. The queue must outlive every
  // call but the destructor.
  ScenarioRun(Work work, Queue& queue, uint64_t most_bytes,
              bool explains = false);

  // Works for about a millisecond. True once it is over. An error is the
  // device's.
  absl::StatusOr<bool> Advance();
  absl::Status Finish();

  // The first scenario that fails.
  std::optional<uint64_t> failed() const { return failed_; }
  // Why it does, if this run explains its one scenario on the CPU.
  const std::string& failure() const { return machine_.failure(); }

  // What gives the results of some of its scenarios, on that queue and while
  // this lives. A sample of it is one value.
  KernelJob JobOf(Range scenarios) const;
  absl::StatusOr<std::vector<std::byte>> Fetch(Range scenarios) const;

 private:
  void StartColumn();

  const Work work_;
  Queue& queue_;
  const bool explains_;
  const ColumnLayout layout_;
  Machine machine_{work_, layout_};
  Buffer memory_;
  Range column_;
  uint64_t end_;
  std::optional<uint64_t> failed_;
};

}  // namespace gammad

#endif  // GAMMAD_ENGINE_MODELS_RUN_H_
