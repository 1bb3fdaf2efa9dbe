// What the programs' command lines share: help, and checks on flags' values.
#ifndef GAMMAD_COMMON_FLAG_VALUES_H_
#define GAMMAD_COMMON_FLAG_VALUES_H_

#include <span>
#include <string>

#include "CLI/CLI.hpp"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "common/text.h"

namespace gammad {

inline constexpr const char* kEmptyValue =
    "its value is empty; is a shell variable unset?";

// A check for a flag whose absence turns a protection off, so that
// --tokens "$UNSET" does not do the same.
inline std::string RefuseEmpty(const std::string& value) {
  return value.empty() ? kEmptyValue : "";
}

// Throws if a word is like --NAME=. CLI11 would turn a switch on for it, and
// would give any other flag the next word.
inline void RefuseBareEquals(std::span<char* const> words) {
  for (const std::string word : words) {
    if (word.starts_with("--") && word.find('=') == word.size() - 1)
      throw CLI::ValidationError(word, kEmptyValue);
  }
}

// Newer CLI11 would wrap the text, which breaks its examples.
inline void SetFooter(CLI::App& app, const std::string& text) {
  app.footer(text);
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 206
  app.get_formatter()->enable_footer_formatting(false);
#endif
}

// Its default is what `value` holds now.
inline void AddSeconds(CLI::App& app, const char* flag, absl::Duration& value,
                       double most, const char* help) {
  const auto set = [&value, flag, most](const std::string& text) {
    double seconds = 0;
    if (!absl::SimpleAtod(text, &seconds) ||
        !(seconds >= 0.001 && seconds <= most)) {
      throw CLI::ValidationError(
          flag,
          absl::StrCat(Quoted(text), " is no number of seconds from 0.001 to ",
                       Shortest(most)));
    }
    value = absl::Seconds(seconds);
  };
  app.add_option_function<std::string>(flag, set, help)
      ->type_name("SECONDS")
      ->default_str(absl::StrCat(absl::ToDoubleSeconds(value)));
}

}  // namespace gammad

#endif  // GAMMAD_COMMON_FLAG_VALUES_H_
