#include "cli/gammactl/arguments.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/whole_number.h"
#include "kernels/work/dtypes.h"

namespace gammad::cli {

absl::StatusOr<Dtype> ParseDtype(absl::string_view flag,
                                 absl::string_view text) {
  for (const Dtype dtype : kDtypes) {
    if (NameOf(dtype) == text) return dtype;
  }
  if (text == NameOf(Dtype::kI64) || text == "int64") return Dtype::kI64;
  return absl::InvalidArgumentError(
      absl::StrCat(flag, " is ", Quoted(text),
                   "; it must be f64, f32, f16 or bf16, or i64 for counts"));
}

absl::Status NoColumnsFor(absl::string_view flag) {
  return absl::InvalidArgumentError(absl::StrCat(
      flag, " is only for a text file; a .npy or .bin file is read whole"));
}

absl::StatusOr<uint64_t> ParseWhole(absl::string_view flag,
                                    absl::string_view text) {
  if (const auto value = ToWhole(text)) return *value;
  return absl::InvalidArgumentError(absl::StrCat(
      flag, " is ", Quoted(text),
      "; it must be a whole number from 0 to 2^64 - 1, such as 1000 or 1e9"));
}

absl::StatusOr<double> ParseReal(absl::string_view flag,
                                 absl::string_view text) {
  double value = 0;
  if (absl::SimpleAtod(text, &value)) return value;
  return absl::InvalidArgumentError(
      absl::StrCat(flag, " is ", Quoted(text),
                   "; it must be a number, such as 2.5 or 1e-3"));
}

absl::StatusOr<std::vector<double>> ParseReals(absl::string_view flag,
                                               absl::string_view text) {
  std::vector<double> numbers;
  const std::string entry = absl::StrCat("an entry of ", flag);
  for (const absl::string_view one : absl::StrSplit(text, ',')) {
    GAMMAD_ASSIGN_OR_RETURN(numbers.emplace_back(), ParseReal(entry, one));
  }
  return numbers;
}

}  // namespace gammad::cli
