#include "cli/gammactl/arguments.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/resolve.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad::cli {
namespace {

// Moves the point in the digits themselves, since an f64 is not exact enough.
std::optional<uint64_t> ToWhole(absl::string_view text) {
  const std::vector<absl::string_view> number =
      absl::StrSplit(text, absl::MaxSplits(absl::ByAnyChar("eE"), 1));
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(number[0], absl::MaxSplits('.', 1));
  int exponent = 0;
  if (number.size() == 2 && !absl::SimpleAtoi(number[1], &exponent)) {
    return std::nullopt;
  }
  std::string digits = parts.first + parts.second;
  const int64_t point = static_cast<int64_t>(parts.first.size()) + exponent;
  if (digits.empty() || !std::ranges::all_of(digits, absl::ascii_isdigit) ||
      point < 0 || point > 100 ||
      digits.find_first_not_of('0', point) != std::string::npos) {
    return std::nullopt;
  }
  digits.resize(point, '0');
  uint64_t value = 0;
  if (!absl::SimpleAtoi("0" + digits, &value)) return std::nullopt;
  return value;
}

std::optional<double> ValueOf(const Distribution& distribution,
                              absl::string_view name) {
  for (const Argument& argument : distribution.arguments) {
    if (argument.name == name) return argument.value;
  }
  return std::nullopt;
}

absl::Status AddScalars(const Arguments& arguments, Distribution& to) {
  for (const auto& [name, flags] : arguments.parameters) {
    if (!flags.value) continue;
    GAMMAD_ASSIGN_OR_RETURN(const double value,
                            ParseReal("--" + name, *flags.value));
    to.arguments.emplace_back(name, value);
  }
  return absl::OkStatus();
}

absl::Status CheckRequiredFlags(const Distribution& distribution) {
  GAMMAD_ASSIGN_OR_RETURN(const DistributionNumber number,
                          DistributionNamed(distribution.name));
  const auto parameters = InfoOf(number).parameters();
  for (size_t k = 0; k < parameters.size(); ++k) {
    const auto gives_it = [&](const Argument& argument) {
      return OperandNamed(number, argument.name) == k;
    };
    if (parameters[k].required &&
        std::ranges::none_of(distribution.arguments, gives_it))
      return absl::InvalidArgumentError(
          absl::StrCat("--", parameters[k].name, " is required"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Dtype> ParseDtype(absl::string_view flag,
                                 absl::string_view text) {
  for (const Dtype dtype : kDtypes) {
    if (NameOf(dtype) == text) return dtype;
  }
  return absl::InvalidArgumentError(absl::StrCat(
      flag, " is ", Quoted(text), "; it must be f64, f32, f16 or bf16"));
}

absl::Status NoColumnsFor(absl::string_view flag) {
  return absl::InvalidArgumentError(absl::StrCat(
      flag, " is only for a text file; a .npy or .bin file is read whole"));
}

absl::StatusOr<uint64_t> ParseWhole(absl::string_view flag,
                                    absl::string_view text) {
  if (const auto value = ToWhole(absl::StripAsciiWhitespace(text)))
    return *value;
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

absl::StatusOr<Call> ToCall(const Arguments& arguments,
                            std::vector<Argument> arrays,
                            std::optional<uint64_t> elements) {
  Call call = {{arguments.distribution, std::move(arrays)}, {}};
  GAMMAD_RETURN_IF_ERROR(AddScalars(arguments, call.distribution));
  GAMMAD_RETURN_IF_ERROR(CheckRequiredFlags(call.distribution));
  if (!arguments.count && !elements)
    return absl::InvalidArgumentError("--count is required");
  Samples& samples = call.samples;
  GAMMAD_ASSIGN_OR_RETURN(
      samples.count,
      ParseWhole("--count",
                 arguments.count.value_or(absl::StrCat(elements.value_or(0)))));
  if (elements && samples.count != *elements) {
    return absl::InvalidArgumentError(absl::StrCat(
        "--count is ", samples.count, ", but the parameter file has ",
        *elements, " elements; leave --count out"));
  }
  if (arguments.seed) {
    GAMMAD_ASSIGN_OR_RETURN(samples.seed,
                            ParseWhole("--seed", *arguments.seed));
  }
  GAMMAD_ASSIGN_OR_RETURN(samples.stream,
                          ParseWhole("--stream", arguments.stream));
  GAMMAD_ASSIGN_OR_RETURN(samples.offset,
                          ParseWhole("--offset", arguments.offset));
  GAMMAD_ASSIGN_OR_RETURN(
      samples.dtype, ParseDtype("--dtype", arguments.dtype.value_or("f64")));
  GAMMAD_ASSIGN_OR_RETURN(const uint64_t algorithm,
                          ParseWhole("--algorithm", arguments.algorithm));
  GAMMAD_RETURN_IF_ERROR(CheckAlgorithm(algorithm));
  samples.algorithm = static_cast<uint32_t>(algorithm);
  samples.log = arguments.log;
  samples.devices = arguments.devices;
  GAMMAD_ASSIGN_OR_RETURN(const Work work,
                          ResolveWork(call.distribution, samples));
  samples.seed = work.seed;
  return call;
}

absl::StatusOr<Request> ToGammaRequest(const Arguments& arguments,
                                       std::optional<uint64_t> elements) {
  GAMMAD_ASSIGN_OR_RETURN(const Call call, ToCall(arguments, {}, elements));
  const Samples& s = call.samples;
  return Request{*ValueOf(call.distribution, "shape"),
                 ValueOf(call.distribution, "scale"),
                 ValueOf(call.distribution, "rate"),
                 s.count,
                 s.seed,
                 s.stream,
                 s.offset,
                 s.dtype,
                 s.log,
                 s.algorithm,
                 s.devices};
}

}  // namespace gammad::cli
