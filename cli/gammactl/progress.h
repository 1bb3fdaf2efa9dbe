#ifndef GAMMAD_CLI_GAMMACTL_PROGRESS_H_
#define GAMMAD_CLI_GAMMACTL_PROGRESS_H_

#include <chrono>
#include <cstdint>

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
  using Clock = std::chrono::steady_clock;

  const uint64_t total_;
  const bool terminal_;
  const Clock::time_point start_ = Clock::now();
  Clock::time_point due_ = start_ + std::chrono::milliseconds(500);
  bool shown_ = false;
};

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_GAMMACTL_PROGRESS_H_
