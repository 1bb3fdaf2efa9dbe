#ifndef GAMMAD_SERVER_POOL_PACE_H_
#define GAMMAD_SERVER_POOL_PACE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>

#include "absl/time/time.h"
#include "common/stopwatch.h"

namespace gammad {

// A stream is in order and runs only a little ahead, so each slice on a slow
// device stops all the others. This rests such a device for that stream, long
// enough that it holds the stream up for 2% of the time at most. The fastest
// never rests, and one slow slice is taken for a hiccup.
class Pace {
 public:
  void Record(size_t device, uint64_t samples, absl::Duration time) {
    if (samples >= best_samples_ &&
        (samples > best_samples_ || time < best_time_ ||
         device == best_device_)) {
      best_device_ = device;
      best_samples_ = samples;
      best_time_ = time;
      rests_until_.erase(device);
    }
    if (device == best_device_ ||
        time <= std::max(4 * best_time_, absl::Milliseconds(2))) {
      slow_.erase(device);
    } else if (!slow_.insert(device).second) {
      rests_until_[device] = age_.Elapsed() + 50 * time;
    }
  }

  bool Rests(size_t device) const {
    const auto rest = rests_until_.find(device);
    return rest != rests_until_.end() && age_.Elapsed() < rest->second;
  }

 private:
  Stopwatch age_;
  size_t best_device_ = 0;
  uint64_t best_samples_ = 0;
  absl::Duration best_time_;  // Its latest, since a busy host slows them all.
  std::map<size_t, absl::Duration> rests_until_;
  std::set<size_t> slow_;  // At their last slices.
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_PACE_H_
