#include "tests/drivers/common/physical_device.h"

#include <fcntl.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "tests/drivers/common/environment.h"
#include "tests/drivers/common/file_descriptor.h"

namespace gammad::drivers {

std::string PhysicalDevice::name() const {
  return absl::StrCat(backend_, ":", index_);
}

Faults PhysicalDevice::CurrentFaults() const {
  Faults faults = ReadFaults(backend_, index_);
  if (faults.lost_for_good) lost_for_good_ = true;
  if (lost_for_good_) faults.lost_from = 0;
  return faults;
}

absl::Time PhysicalDevice::Book(absl::Duration duration) {
  absl::MutexLock lock(&mutex_);
  booked_until_ = std::max(booked_until_, absl::Now()) + duration;
  return booked_until_;
}

void PhysicalDevice::Count(absl::string_view event, uint64_t amount,
                           absl::string_view detail) const {
  const auto path = Variable("GAMMAD_TEST_COUNTERS");
  if (!path || (event == "wait" && !Variable("GAMMAD_TEST_COUNT_WAITS")))
    return;
  const FileDescriptor file(
      open(path->c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600),
      "the counters");
  file.Write(absl::StrCat(name(), " ", event, " ", amount,
                          detail.empty() ? "" : " ", detail, "\n"));
}

}  // namespace gammad::drivers
