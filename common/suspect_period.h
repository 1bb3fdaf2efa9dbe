#ifndef GAMMAD_COMMON_SUSPECT_PERIOD_H_
#define GAMMAD_COMMON_SUSPECT_PERIOD_H_

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

namespace gammad {

// How the daemon and its clients say when a faulty device's results were made.
inline std::string SuspectPeriod(absl::Time from, absl::Time to) {
  const auto text = [](absl::Time time) {
    return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", time, absl::UTCTimeZone());
  };
  return absl::StrCat("its results are suspect from ", text(from), " to ",
                      text(to));
}

}  // namespace gammad

#endif  // GAMMAD_COMMON_SUSPECT_PERIOD_H_
