#ifndef GAMMAD_CLI_GAMMACTL_PROGRESS_H_
#define GAMMAD_CLI_GAMMACTL_PROGRESS_H_

#include <cstdint>

#include "common/stopwatch.h"

namespace gammad::cli {

// One line of progress on standard error, if that is a terminal and the work is
// long. It is gone again when the meter is.
class ProgressMeter {
 public:
  explicit ProgressMeter(uint64_t total);
  ~ProgressMeter();

  ProgressMeter(const ProgressMeter&) = delete;
  ProgressMeter& operator=(const ProgressMeter&) = delete;

  // Always true, so that it can serve as a client's Progress.
  bool operator()(uint64_t done);

 private:
  const uint64_t total_;
  const bool terminal_;
  const Stopwatch age_;
  absl::Duration due_ = absl::Milliseconds(500);
  bool shown_ = false;
};

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_GAMMACTL_PROGRESS_H_
