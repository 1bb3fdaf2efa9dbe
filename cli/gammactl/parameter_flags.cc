#include "cli/gammactl/parameter_flags.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "common/text.h"

namespace gammad::cli {
namespace {

ParameterFlags& FlagsNamed(const std::string& name, Arguments& arguments) {
  for (auto& [known, flags] : arguments.parameters) {
    if (known == name) return flags;
  }
  return arguments.parameters.emplace_back(name, ParameterFlags()).second;
}

void AddValueFlag(CLI::App& app, const std::string& name,
                  const std::string& help, Arguments& arguments) {
  if (app.get_option_no_throw("--" + name) != nullptr) return;
  app.add_option("--" + name, FlagsNamed(name, arguments).value, help)
      ->type_name("NUMBER");
}

CLI::Option* AddFileFlags(CLI::App& app, const std::string& name,
                          Arguments& arguments) {
  const std::string flag = "--" + name;
  if (CLI::Option* known = app.get_option_no_throw(flag + "-file"))
    return known;
  ParameterFlags& flags = FlagsNamed(name, arguments);
  CLI::Option* const file =
      app.add_option(flag + "-file", flags.path,
                     absl::StrCat("A .npy, .bin or text file with a ", name,
                                  " for each sample"))
          ->type_name("FILE")
          ->excludes(flag);
  app.add_option(flag + "-column", flags.column,
                 absl::StrCat("As --column, for ", flag, "-file alone"))
      ->type_name("NAME")
      ->needs(file);
  return file;
}

}  // namespace

void AddParameterFlags(CLI::App& app,
                       std::span<const DistributionInfo> distributions,
                       Arguments& arguments) {
  for (const DistributionInfo& info : distributions) {
    for (const Parameter& parameter : info.parameters()) {
      std::string help =
          absl::StrCat(parameter.meaning, "; ", parameter.range.text);
      if (!parameter.required)
        absl::StrAppend(&help, " (default: ", Shortest(parameter.otherwise),
                        ")");
      AddValueFlag(app, parameter.name, help, arguments);
      if (const auto& [name, meaning] = parameter.reciprocal; name != nullptr)
        AddValueFlag(app, name, meaning, arguments);
    }
  }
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
