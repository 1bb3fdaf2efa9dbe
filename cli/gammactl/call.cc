#include "cli/gammactl/call.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/files/binary_array.h"
#include "cli/gammactl/model_flags.h"
#include "client/resolve.h"
#include "common/status_macros.h"

namespace gammad::cli {
namespace {

// Anything larger is refused later, by its own name.
absl::StatusOr<uint32_t> ParseSmall(absl::string_view flag,
                                    absl::string_view text) {
  GAMMAD_ASSIGN_OR_RETURN(const uint64_t value, ParseWhole(flag, text));
  return std::min<uint64_t>(value, UINT32_MAX);
}

void ShareRow(const std::string& name, std::vector<double> row, Call& call) {
  call.row = std::make_shared<std::vector<double>>(std::move(row));
  call.distribution.arguments.emplace_back(name, ArrayOf(*call.row));
}

// An f64 must not round a count of trials.
absl::Status CheckTrials(const std::string& name, const std::string& text) {
  uint64_t whole = 0;
  if (!absl::SimpleAtoi(text, &whole) || FitsF64(whole))
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(name, " is ", whole, ", which no f64 holds"));
}

absl::Status AddValues(const Arguments& arguments, const DistributionInfo& info,
                       Call& call) {
  for (const auto& [name, flags] : arguments.parameters) {
    if (!flags.value) continue;
    const size_t k = OperandNamed(info.number, name);
    const bool whole =
        k < info.parameters().size() && info.slots[k].range.whole;
    if (whole) GAMMAD_RETURN_IF_ERROR(CheckTrials(name, *flags.value));
    if (info.has_rows() && !whole &&
        !(arguments.width && flags.value->find(',') == std::string::npos)) {
      GAMMAD_ASSIGN_OR_RETURN(auto row, ParseReals("--" + name, *flags.value));
      ShareRow(name, std::move(row), call);
      continue;
    }
    GAMMAD_ASSIGN_OR_RETURN(const double value,
                            ParseReal("--" + name, *flags.value));
    call.distribution.arguments.emplace_back(name, value);
  }
  return absl::OkStatus();
}

// A file holds a row for each sample if it has two dimensions or more, or if
// --width divides it. Otherwise it is one row, which every sample shares.
absl::Status DivideIntoRows(ParameterFiles& files, Call& call) {
  uint32_t& width = call.distribution.width;
  const uint64_t size = files.count.value_or(0);
  const bool nested = files.dimensions && files.dimensions->size() > 1;
  const uint64_t own = nested       ? files.dimensions->back()
                       : width == 0 ? size
                                    : width;
  if (own == 0 || own > kMostWidth || size % own != 0 ||
      (width != 0 && width != own))
    return absl::InvalidArgumentError(absl::StrCat(
        "the parameter file's ", size, " values are not whole rows of ",
        width == 0 ? own : width, "; a row has 1 to ", kMostWidth, " values"));
  width = own;
  if (nested || size != own) {
    files.count = size / own;
    files.dimensions = nested ? Dimensions(files.dimensions->begin(),
                                           files.dimensions->end() - 1)
                              : Dimensions{size / own};
    return absl::OkStatus();
  }
  std::vector<double> row(size);
  GAMMAD_RETURN_IF_ERROR(files.arrays[0].values(0, row));
  ShareRow(files.arrays[0].name, std::move(row), call);
  files = {};
  return absl::OkStatus();
}

absl::Status CheckRequiredFlags(const Distribution& distribution) {
  GAMMAD_ASSIGN_OR_RETURN(const DistributionNumber number,
                          DistributionNamed(distribution.name));
  const auto parameters = InfoOf(number).parameters();
  for (const Argument& argument : distribution.arguments) {
    if (OperandNamed(number, argument.name) != parameters.size()) continue;
    const NamedValue unknown[] = {{argument.name}};
    return absl::InvalidArgumentError(
        absl::StrCat(Bind(number, unknown).status().message(),
                     ". --distribution chooses another"));
  }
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

absl::Status ReadSamplesFlags(const Arguments& arguments,
                              std::optional<uint64_t> elements,
                              Samples& samples) {
  if (!arguments.count && !elements)
    return absl::InvalidArgumentError("--count is required");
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
  if (arguments.dtype) {
    GAMMAD_ASSIGN_OR_RETURN(samples.dtype,
                            ParseDtype("--dtype", *arguments.dtype));
  }
  GAMMAD_ASSIGN_OR_RETURN(const uint64_t algorithm,
                          ParseWhole("--algorithm", arguments.algorithm));
  GAMMAD_RETURN_IF_ERROR(CheckAlgorithm(algorithm));
  samples.algorithm = static_cast<uint32_t>(algorithm);
  samples.log = arguments.log;
  samples.devices = arguments.devices;
  return absl::OkStatus();
}

absl::StatusOr<Call> ReadCall(const Arguments& arguments,
                              ParameterFiles files) {
  GAMMAD_ASSIGN_OR_RETURN(const DistributionNumber number,
                          DistributionNamed(arguments.distribution));
  const DistributionInfo& info = InfoOf(number);
  Call call = {{arguments.distribution}};
  Distribution& distribution = call.distribution;
  if (arguments.width) {
    GAMMAD_ASSIGN_OR_RETURN(distribution.width,
                            ParseSmall("--width", *arguments.width));
    // To the library, 0 means that none was given.
    if (distribution.width == 0)
      return absl::InvalidArgumentError(
          "--width is 0; a row has 1 value or more");
  }
  if (arguments.component) {
    GAMMAD_ASSIGN_OR_RETURN(distribution.component,
                            ParseSmall("--component", *arguments.component));
  }
  if (info.has_rows() && files.arrays.size() == 1 &&
      files.arrays[0].name == info.slots[0].name)
    GAMMAD_RETURN_IF_ERROR(DivideIntoRows(files, call));
  std::ranges::move(files.arrays, std::back_inserter(distribution.arguments));
  GAMMAD_RETURN_IF_ERROR(AddValues(arguments, info, call));
  GAMMAD_RETURN_IF_ERROR(CheckRequiredFlags(distribution));
  GAMMAD_RETURN_IF_ERROR(
      ReadSamplesFlags(arguments, files.count, call.samples));
  call.dimensions = files.dimensions.value_or(Dimensions{call.samples.count});
  return call;
}

absl::StatusOr<Call> ReadAnyCall(const Arguments& arguments, bool summary) {
  if (!arguments.model.empty()) {
    Call call;
    GAMMAD_RETURN_IF_ERROR(
        ReadSamplesFlags(arguments, std::nullopt, call.samples));
    GAMMAD_ASSIGN_OR_RETURN(call.distribution,
                            ReadModel(arguments, call.model_files));
    call.dimensions = {call.samples.count};
    return call;
  }
  GAMMAD_ASSIGN_OR_RETURN(ParameterFiles files, OpenParameterFiles(arguments));
  if (summary && files.dimensions && files.dimensions->size() > 1)
    return absl::InvalidArgumentError(
        "the parameter file has several dimensions; a summary takes one row");
  return ReadCall(arguments, std::move(files));
}

}  // namespace

absl::StatusOr<Call> ToCall(const Arguments& arguments) {
  GAMMAD_ASSIGN_OR_RETURN(Call call, ReadAnyCall(arguments, false));
  GAMMAD_ASSIGN_OR_RETURN(call.bound,
                          ResolveFill(call.distribution, call.samples));
  call.work = call.bound.strided.work;
  if (call.work.width != 0 && !call.work.component)
    call.dimensions.push_back(call.work.width);
  return call;
}

absl::StatusOr<Call> ToSummary(const Arguments& arguments) {
  GAMMAD_ASSIGN_OR_RETURN(Call call, ReadAnyCall(arguments, true));
  GAMMAD_ASSIGN_OR_RETURN(call.work,
                          ResolveSummary(call.distribution, call.samples));
  return call;
}

std::string ParametersOf(const Work& work) {
  std::vector<std::string> parts;
  for (size_t k = 0;
       const Parameter& parameter : InfoOf(work.distribution).parameters()) {
    const double value = work.row && k == 0
                             ? work.row->at(work.component.value_or(0))
                             : work.operands[k].scalar;
    ++k;
    parts.push_back(absl::StrCat(parameter.name, " ", value));
  }
  if (work.component)
    parts.push_back(
        absl::StrCat("component ", *work.component, " of ", work.width));
  return absl::StrJoin(parts, ", ");
}

}  // namespace gammad::cli
