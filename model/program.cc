#include "model/program.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "kernels/cpu/float_mode.h"
#include "model/analysis.h"
#include "model/builder.h"
#include "model/tokens.h"

namespace gammad::model {
namespace {

absl::Status CheckDataSize(uint64_t values) {
  if (values <= kMostDataValues) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the model's data has more than the limit of ",
                   Grouped(kMostDataValues), " values"));
}

absl::StatusOr<uint64_t> CountValues(const Data& data) {
  if (data.size() > kMostDataNames) {
    return absl::InvalidArgumentError(
        absl::StrCat("the model's data has ", Grouped(data.size()),
                     " names; the limit is ", Grouped(kMostDataNames)));
  }
  uint64_t values = 0;
  for (const auto& [name, datum] : data) {
    if (!IsName(name) || name.size() > 256) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the model's data has the name ", Quoted(name),
          "; it must be one that a Python variable could have, of at most 256 "
          "bytes"));
    }
    values += datum.values ? datum.values->size() : 0;
  }
  GAMMAD_RETURN_IF_ERROR(CheckDataSize(values));
  return values;
}

}  // namespace

absl::Status CheckTextSize(uint64_t bytes) {
  if (bytes <= kMostTextBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the model's text is longer than the limit of ", Grouped(kMostTextBytes),
      " bytes; give long lists of numbers as data"));
}

absl::StatusOr<Datum> ArrayOf(absl::string_view name,
                              std::span<const int64_t> dimensions,
                              uint64_t& total) {
  if (dimensions.size() > 2) {
    return absl::InvalidArgumentError(
        absl::StrCat("the model's datum ", Quoted(name), " has ",
                     dimensions.size(), " dimensions; it may have one or two"));
  }
  for (const int64_t extent : dimensions)
    GAMMAD_RETURN_IF_ERROR(CheckDataSize(extent));
  Datum datum = {.dimensions = {dimensions.begin(), dimensions.end()}};
  GAMMAD_RETURN_IF_ERROR(CheckDataSize(total += datum.size()));
  return datum;
}

absl::StatusOr<SharedProgram> Compile(std::string text, Data data) {
  GAMMAD_RETURN_IF_ERROR(CheckTextSize(text.size()));
  const auto program = std::make_shared<Program>();
  GAMMAD_ASSIGN_OR_RETURN(program->data_values, CountValues(data));
  program->text = std::move(text);
  program->data = std::move(data);
  const cpu::DefaultFloatMode mode;
  try {
    const Syntax syntax = Parse(program->text);
    Builder builder(*program, syntax);
    CompileBody(builder, syntax);
    Analyse(*program, builder.notes());
  } catch (const TextFault& fault) {
    return absl::InvalidArgumentError(fault.what());
  }
  return program;
}

absl::StatusOr<std::vector<std::string>> NamesOnlyRead(absl::string_view text) {
  try {
    const Syntax syntax = Parse(text);
    std::set<std::string> names;
    for (const absl::string_view name : syntax.names) {
      if (!syntax.settings.contains(name)) names.emplace(name);
    }
    return std::vector(names.begin(), names.end());
  } catch (const TextFault& fault) {
    return absl::InvalidArgumentError(fault.what());
  }
}

absl::Status BindModel(SharedProgram program, absl::string_view result,
                       Work& work) {
  const std::vector<std::string>& results = program->results;
  work.distribution = kNormal;
  work.operands = {{{0}, {1}}};
  work.width = results.size() > 1 ? results.size() : 0;
  if (!result.empty()) {
    const auto found = std::ranges::find(results, result);
    if (found == results.end()) {
      return absl::InvalidArgumentError(
          absl::StrCat("result is ", Quoted(result), "; the model returns ",
                       results[0].empty() ? "one value, with no name"
                                          : absl::StrJoin(results, ", ")));
    }
    if (work.width != 0) work.component = found - results.begin();
  }
  work.model_effort = std::max(program->effort, work.values());
  work.model = std::move(program);
  return CheckOutput(work);
}

}  // namespace gammad::model
