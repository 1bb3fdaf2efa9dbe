#ifndef GAMMAD_TESTS_DRIVERS_COMMON_FILTER_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_FILTER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace gammad::drivers {

// Returns what the command makes of `input`.
absl::StatusOr<std::string> Filter(std::vector<const char*> command,
                                   absl::string_view input);

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_FILTER_H_
