#include "server/config/settings.h"

#include <cstdlib>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/small_file.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "toml++/toml.h"

namespace gammad {
namespace {

bool IsSetting(const CLI::Option* option) {
  return option != nullptr && !option->get_group().empty() &&
         option->get_configurable();
}

absl::Status Set(CLI::Option& option, const std::vector<std::string>& values,
                 const std::string& source) {
  if (option.count() != 0) return absl::OkStatus();
  try {
    option.add_result(values)->run_callback();
  } catch (const CLI::Error& error) {
    return absl::InvalidArgumentError(absl::StrCat(source, ": ", error.what()));
  }
  return absl::OkStatus();
}

// As they would be typed. Empty if the node is anything but scalars.
std::vector<std::string> TextsOf(const toml::node& node) {
  std::vector<std::string> texts;
  const toml::array* list = node.as_array();
  if (list != nullptr && list->empty()) return {""};
  for (size_t i = 0; i < (list == nullptr ? 1 : list->size()); ++i) {
    const toml::node& item = list == nullptr ? node : (*list)[i];
    if (const auto* text = item.as_string()) {
      texts.push_back(text->get());
    } else if (const auto* whole = item.as_integer()) {
      texts.push_back(absl::StrCat(whole->get()));
    } else if (const auto* real = item.as_floating_point()) {
      texts.push_back(Shortest(real->get()));
    } else if (const auto* truth = item.as_boolean()) {
      texts.emplace_back(truth->get() ? "true" : "false");
    } else {
      return {};
    }
  }
  return texts;
}

absl::Status ApplyFile(CLI::App& app, const std::string& path) {
  GAMMAD_ASSIGN_OR_RETURN(const std::string text, ReadSmallFile(path));
  const auto place = [&path](const toml::source_region& source) {
    return absl::StrCat(Quoted(path), ", line ", source.begin.line);
  };
  toml::table table;
  try {
    table = toml::parse(text);
  } catch (const toml::parse_error& error) {
    return absl::InvalidArgumentError(
        absl::StrCat(place(error.source()),
                     " is not TOML, which is UTF-8 and has text in quotes: ",
                     Escaped(error.what())));
  }
  for (const auto& [key, node] : table) {
    const std::string name =
        absl::StrReplaceAll(std::string(key.str()), {{"_", "-"}});
    const std::string where =
        absl::StrCat(place(key.source()), ": ", Quoted(std::string(key.str())));
    CLI::Option* const option = app.get_option_no_throw("--" + name);
    if (!IsSetting(option) || name == "config") {
      return absl::InvalidArgumentError(
          where + " is no setting; `gammad --help` lists them");
    }
    if (name != key.str() && table.contains(name))
      return absl::InvalidArgumentError(where + " is set twice");
    const std::vector<std::string> values = TextsOf(node);
    if (values.empty())
      return absl::InvalidArgumentError(
          where + " must be text, a number, true or false, or a list of them");
    GAMMAD_RETURN_IF_ERROR(Set(*option, values, place(key.source())));
  }
  return absl::OkStatus();
}

std::string VariableOf(const CLI::Option& option) {
  return "GAMMAD_" + absl::AsciiStrToUpper(absl::StrReplaceAll(
                         option.get_lnames().front(), {{"-", "_"}}));
}

// Null if it is not set.
const char* ValueOfVariable(const CLI::Option& option) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread has started.
  return std::getenv(VariableOf(option).c_str());
}

}  // namespace

// CLI11's own support would let the file override the environment.
absl::Status ApplySettings(CLI::App& app, const std::string& config) {
  std::vector<CLI::Option*> empty_files;
  for (CLI::Option* option : app.get_options()) {
    const char* value = IsSetting(option) ? ValueOfVariable(*option) : nullptr;
    if (value == nullptr) continue;
    if (*value != '\0') {
      GAMMAD_RETURN_IF_ERROR(Set(*option, {value}, VariableOf(*option)));
    } else if (option->get_type_name() == "FILE") {
      empty_files.push_back(option);
    }
  }
  if (!config.empty()) GAMMAD_RETURN_IF_ERROR(ApplyFile(app, config));
  // Unless it has a value by now, the flag's own check refuses this one.
  for (CLI::Option* option : empty_files)
    GAMMAD_RETURN_IF_ERROR(Set(*option, {""}, VariableOf(*option)));
  return absl::OkStatus();
}

}  // namespace gammad
