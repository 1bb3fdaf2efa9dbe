// Turns SPIR-V into the LLVM bitcode that PoCL takes.
#ifndef GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_TRANSLATE_H_
#define GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_TRANSLATE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace gammad::drivers::level_zero {

enum class Bf16Rounding { kToNearestEven, kTruncate };

// Runs llvm-spirv and llvm-link, whose complaints become the error. The same
// input gives the same bytes, so PoCL's cache serves later processes.
absl::StatusOr<std::string> Translate(absl::string_view spirv,
                                      Bf16Rounding rounding);

}  // namespace gammad::drivers::level_zero

#endif  // GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_TRANSLATE_H_
