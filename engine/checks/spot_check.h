#ifndef GAMMAD_ENGINE_CHECKS_SPOT_CHECK_H_
#define GAMMAD_ENGINE_CHECKS_SPOT_CHECK_H_

#include <array>
#include <cstdint>
#include <optional>
#include <random>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "kernels/gpu/modules.h"

namespace gammad {

// Says when a device's next launch is to have a block recomputed on the CPU.
// Thread-safe.
class SpotChecks {
 public:
  // Of each kernel, the first launch after this long is checked. A check takes
  // about 10 microseconds, so twelve tiles running all four kernels cost 1% of
  // a core.
  static constexpr absl::Duration kInterval = absl::Milliseconds(50);

  SpotChecks() = default;
  explicit SpotChecks(absl::Duration interval) : interval_(interval) {}

  // The device has just passed its self-test.
  void Restart();

  // A random number below `blocks`, if a check of this kernel is due.
  std::optional<uint64_t> Pick(KernelId id, uint64_t blocks);

 private:
  const absl::Duration interval_ = kInterval;
  absl::Mutex mutex_;
  std::array<absl::Time, KernelId::kCount> picked_ ABSL_GUARDED_BY(mutex_);
  std::mt19937_64 random_ ABSL_GUARDED_BY(mutex_){std::random_device()()};
};

// The DATA_LOSS of a failed check.
absl::Status Differs(KernelId id);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_CHECKS_SPOT_CHECK_H_
