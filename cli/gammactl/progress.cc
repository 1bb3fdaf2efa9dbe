#include "cli/gammactl/progress.h"

#include <unistd.h>

#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/time/time.h"

namespace gammad::cli {
namespace {

constexpr const char* kClearLine = "\r\033[K";

}  // namespace

ProgressMeter::ProgressMeter(uint64_t total)
    : total_(total), terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressMeter::~ProgressMeter() {
  if (shown_) std::cerr << kClearLine;
}

bool ProgressMeter::operator()(uint64_t done) {
  const absl::Duration now = age_.Elapsed();
  if (!terminal_ || now < due_ || done == 0) return true;
  due_ = now + absl::Milliseconds(200);
  shown_ = true;
  const auto samples = static_cast<double>(done);
  const auto total = static_cast<double>(total_);
  const double rate = samples / absl::ToDoubleSeconds(now);
  const absl::Duration left =
      absl::Ceil(absl::Seconds((total - samples) / rate), absl::Seconds(1));
  std::cerr << absl::StrFormat(
      "%s%5.1f%% of %.3g samples, %.3g a second, %s left", kClearLine,
      100 * samples / total, total, rate, absl::FormatDuration(left));
  return true;
}

}  // namespace gammad::cli
