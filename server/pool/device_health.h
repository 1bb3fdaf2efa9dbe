#ifndef GAMMAD_SERVER_POOL_DEVICE_HEALTH_H_
#define GAMMAD_SERVER_POOL_DEVICE_HEALTH_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "common/stopwatch.h"
#include "engine/device.h"
#include "engine/selection.h"

namespace gammad {

struct DeviceStatus {
  // The share of its queues' time that was busy, over the last few seconds.
  double Load() const;

  const DeviceInfo* info = nullptr;
  bool healthy = false;
  std::string reason = "not tested yet";  // Why it is not.
  Conversions conversions = Conversions::kSoftware;
  // When it last passed its self-test, by DaemonTime.
  std::optional<absl::Time> tested = std::nullopt;
  bool faulty = false;  // It has given wrong bits since then.

  uint64_t quarantines = 0;
  uint64_t samples = 0;
  uint64_t checks = 0;
  absl::Duration busy_time = absl::ZeroDuration();
  absl::Duration copy_time = absl::ZeroDuration();  // Part of the busy time.
  double load = 0;  // As it was when `loaded` started.
  Stopwatch loaded = {};
};

// The state of each device, and which may serve what. Not thread-safe.
class DeviceHealth {
 public:
  // Devices start out quarantined.
  explicit DeviceHealth(const Devices& devices);

  const std::vector<DeviceStatus>& statuses() const { return statuses_; }

  void MarkHealthy(size_t device, Conversions conversions);
  void Quarantine(size_t device, const absl::Status& cause);
  void MarkFaulty(size_t device) { statuses_[device].faulty = true; }
  void RecordSlice(size_t device, uint64_t samples, absl::Duration time,
                   const QueueCounters& counters);

  bool MayServe(size_t device, const Selection& selection) const;

  // An error unless some device may serve the selection.
  absl::Status CheckAny(const Selection& selection) const;
  // The same, and each of its names must have a healthy device.
  absl::Status CheckEach(const Selection& selection) const;

 private:
  std::vector<DeviceStatus> statuses_;
  int healthy_gpus_ = 0;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_DEVICE_HEALTH_H_
