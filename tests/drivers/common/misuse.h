// Ends the process for a mistake that a real driver would answer with a crash,
// a hang or wrong results rather than with an error code.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_MISUSE_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_MISUSE_H_

#include <cstdio>
#include <cstdlib>
#include <string>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace gammad::drivers {

// Prints "test driver: " and the pieces to stderr, then aborts.
template <typename... Pieces>
[[noreturn]] void Misuse(const Pieces&... pieces) {
  std::fputs(absl::StrCat("test driver: ", pieces..., "\n").c_str(), stderr);
  std::abort();
}

// Describes a value of errno.
inline std::string ErrorText(int error) {
  return std::generic_category().message(error);
}

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_MISUSE_H_
