// What tells since when a device that fails a check has been wrong.
#ifndef GAMMAD_ENGINE_CHECKS_GOOD_CHECKS_H_
#define GAMMAD_ENGINE_CHECKS_GOOD_CHECKS_H_

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "common/stopwatch.h"
#include "kernels/gpu/modules.h"
#include "kernels/summaries/tally.h"
#include "kernels/work/work.h"

namespace gammad {

// A check that a kernel passed, with what it takes to make it again.
struct GoodCheck {
  KernelId id;
  KernelJob job;
  uint64_t block;
  // The first value of each array or row, which stands in for all of them.
  std::array<double, kMostOperands> operands = {};
  std::shared_ptr<const Binning> binning = nullptr;
  SharedPlan plan = nullptr;
  Stopwatch age = {};  // Since before its launch.
};

// The latest of each of a device's kernels. Thread-safe.
class GoodChecks {
 public:
  void Add(const GoodCheck& check) {
    const absl::MutexLock lock(&mutex_);
    checks_.insert_or_assign(check.id.index(), check);
  }

  std::optional<GoodCheck> Latest(size_t kernel) const {
    const absl::MutexLock lock(&mutex_);
    const auto found = checks_.find(kernel);
    return found == checks_.end() ? std::nullopt : std::optional(found->second);
  }

  void Clear() {
    const absl::MutexLock lock(&mutex_);
    checks_.clear();
  }

 private:
  mutable absl::Mutex mutex_;
  std::map<size_t, GoodCheck> checks_ ABSL_GUARDED_BY(mutex_);
};

inline constexpr absl::string_view kSuspectSinceKey = "gammad/suspect-since";
using StopwatchBytes = std::array<char, sizeof(Stopwatch)>;

// Notes on a DATA_LOSS that the fault began after this watch did.
inline void SetSuspectSince(const Stopwatch& watch, absl::Status& failure) {
  const auto bytes = std::bit_cast<StopwatchBytes>(watch);
  failure.SetPayload(kSuspectSinceKey,
                     absl::Cord(absl::string_view(bytes.data(), bytes.size())));
}

// How long ago that is now. Infinite if there is no such note.
inline absl::Duration SuspectFor(const absl::Status& failure) {
  const auto note = failure.GetPayload(kSuspectSinceKey);
  if (!note) return absl::InfiniteDuration();
  StopwatchBytes bytes = {};
  std::string(*note).copy(bytes.data(), bytes.size());
  return std::bit_cast<Stopwatch>(bytes).Elapsed();
}

}  // namespace gammad

#endif  // GAMMAD_ENGINE_CHECKS_GOOD_CHECKS_H_
