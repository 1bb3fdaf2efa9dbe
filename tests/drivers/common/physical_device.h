// A tile or a GPU, under the name by which faults and counters know it.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_PHYSICAL_DEVICE_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_PHYSICAL_DEVICE_H_

#include <atomic>
#include <cstdint>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "tests/drivers/common/faults.h"

namespace gammad::drivers {

// Thread-safe. Lives as long as the process.
class PhysicalDevice {
 public:
  // `backend` is a literal. `index` is the same under every visibility mask.
  PhysicalDevice(absl::string_view backend, int index)
      : backend_(backend), index_(index) {}

  int index() const { return index_; }
  // Such as "ze:3".
  std::string name() const;

  Faults CurrentFaults() const;
  bool HasLostFault() const { return launches_ >= CurrentFaults().lost_from; }

  // Returns the number of a new launch, counting from 1.
  uint64_t NextLaunch() { return ++launches_; }

  // Takes the device's next free `duration`, and returns when that ends.
  absl::Time Book(absl::Duration duration);

  // Appends a line to the file named by GAMMAD_TEST_COUNTERS, if any.
  void Count(absl::string_view event, uint64_t amount,
             absl::string_view detail = {}) const;

 private:
  const absl::string_view backend_;
  const int index_;
  std::atomic<uint64_t> launches_ = 0;
  mutable std::atomic<bool> lost_for_good_ = false;
  absl::Mutex mutex_;
  absl::Time booked_until_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
};

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_PHYSICAL_DEVICE_H_
