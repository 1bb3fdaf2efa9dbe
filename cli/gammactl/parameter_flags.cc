#include "cli/gammactl/parameter_flags.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/text.h"
#include "kernels/work/work.h"

namespace gammad::cli {
namespace {

ParameterFlags& FlagsNamed(const std::string& name, Arguments& arguments) {
  for (auto& [known, flags] : arguments.parameters) {
    if (known == name) return flags;
  }
  return arguments.parameters.emplace_back(name, ParameterFlags()).second;
}

constexpr const char* kOthers =
    "Other distributions (see `gammactl distributions`)";

bool Has(const DistributionInfo& info, absl::string_view name) {
  return OperandNamed(info.number, name) < info.parameters().size();
}

const char* GroupOf(absl::string_view name) {
  return Has(InfoOf(kGamma), name) ? "Options" : kOthers;
}

std::string UsersOf(absl::string_view name) {
  std::vector<absl::string_view> users;
  for (const DistributionInfo& info : kDistributions) {
    if (Has(info, name)) users.emplace_back(info.name);
  }
  return absl::StrJoin(users, ", ");
}

CLI::Option* AddValueFlag(CLI::App& app, const std::string& name,
                          const std::string& help, Arguments& arguments) {
  if (CLI::Option* known = app.get_option_no_throw("--" + name)) return known;
  return app.add_option("--" + name, FlagsNamed(name, arguments).value, help)
      ->type_name("NUMBER");
}

CLI::Option* AddFileFlags(CLI::App& app, const std::string& name,
                          Arguments& arguments) {
  const std::string flag = "--" + name;
  if (CLI::Option* known = app.get_option_no_throw(flag + "-file"))
    return known;
  ParameterFlags& flags = FlagsNamed(name, arguments);
  // The help shows gamma's, and says that the others are alike.
  const char* const shown = Has(InfoOf(kGamma), name) ? "Options" : "";
  CLI::Option* const file =
      app.add_option(flag + "-file", flags.path,
                     absl::StrCat("A .npy, .bin or text file with a ", name,
                                  " for each sample"))
          ->type_name("FILE")
          ->excludes(flag)
          ->group(shown);
  app.add_option(flag + "-column", flags.column,
                 absl::StrCat("As --column, for ", flag, "-file alone"))
      ->type_name("NAME")
      ->needs(file)
      ->group(shown);
  return file;
}

}  // namespace

void AddParameterFlags(CLI::App& app, Arguments& arguments) {
  for (const DistributionInfo& info : kDistributions) {
    const bool gamma = info.number == kGamma;
    for (const Parameter& parameter : info.parameters()) {
      const bool is_row = info.has_rows() && &parameter == info.slots.data();
      std::string help =
          absl::StrCat(parameter.meaning, "; ", parameter.range.text);
      if (!parameter.required)
        absl::StrAppend(&help, " (default: ", Shortest(parameter.otherwise),
                        ")");
      if (!gamma)
        help = absl::StrCat(
            "Of ", UsersOf(parameter.name),
            is_row ? ": a row with commas, or one value with --width" : "");
      AddValueFlag(app, parameter.name, help, arguments)
          ->group(GroupOf(parameter.name));
      if (const auto& [name, meaning] = parameter.reciprocal; name != nullptr)
        AddValueFlag(app, name, meaning, arguments);
      if (is_row && app.get_option_no_throw("FILE") == nullptr)
        AddFileFlags(app, parameter.name, arguments)
            ->description("One row, or for `sample` a row for each sample")
            ->group(kOthers);
    }
  }
  app.add_option("--width", arguments.width, "How many components a row has")
      ->type_name("K")
      ->group(kOthers);
  app.add_option("--component", arguments.component,
                 "The only component of each row to use, from 0")
      ->type_name("I")
      ->group(kOthers);
}

void AddParameterFileFlags(CLI::App& app, Arguments& arguments) {
  for (const DistributionInfo& info : kDistributions) {
    for (const Parameter& parameter : info.parameters()) {
      CLI::Option* const file = AddFileFlags(app, parameter.name, arguments);
      if (parameter.reciprocal.name == nullptr) continue;
      const std::string reciprocal = parameter.reciprocal.name;
      AddFileFlags(app, reciprocal, arguments)
          ->excludes(file)
          ->excludes(absl::StrCat("--", parameter.name));
      file->excludes("--" + reciprocal);
    }
  }
}

}  // namespace gammad::cli
