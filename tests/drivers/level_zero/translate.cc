#include "tests/drivers/level_zero/translate.h"

#include "tests/drivers/common/filter.h"

namespace gammad::drivers::level_zero {

absl::StatusOr<std::string> Translate(absl::string_view spirv,
                                      Bf16Rounding rounding) {
  const absl::StatusOr<std::string> bitcode =
      Filter({GAMMAD_LLVM_SPIRV, "-r", "/dev/stdin", "-o", "-"}, spirv);
  if (!bitcode.ok()) return bitcode.status();
  const char* const conversion = rounding == Bf16Rounding::kTruncate
                                     ? GAMMAD_BF16_TRUNCATING
                                     : GAMMAD_BF16_ROUNDING;
  return Filter({GAMMAD_LLVM_LINK, "--opaque-pointers=0", "--only-needed", "-",
                 conversion},
                *bitcode);
}

}  // namespace gammad::drivers::level_zero
