// Flags that take a count or a size. Both may have an exponent, as in 8e9.

#ifndef GAMMAD_SERVER_CONFIG_FLAG_NUMBERS_H_
#define GAMMAD_SERVER_CONFIG_FLAG_NUMBERS_H_

#include <charconv>
#include <cstdint>
#include <string>

#include "CLI/CLI.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/text.h"
#include "common/whole_number.h"

namespace gammad {

// In decimal, where CLI11 would read 010 as 8.
template <typename Count>
CLI::Option* AddCount(CLI::App& app, const char* flag, Count& value, int most,
                      const char* help) {
  const auto set = [&value, flag, most](const std::string& text) {
    const uint64_t count = ToWhole(text).value_or(0);
    if (count < 1 || std::cmp_greater(count, most)) {
      throw CLI::ValidationError(
          flag,
          absl::StrCat(Quoted(text), " is no whole number from 1 to ", most));
    }
    value = static_cast<int>(count);
  };
  return app.add_option_function<std::string>(flag, set, help)->type_name("N");
}

// Throws CLI11's error for the flag.
inline uint64_t ParseSize(const char* flag, const std::string& text) {
  const auto bad = [&](const std::string& cause) {
    return CLI::ValidationError(
        flag, absl::StrCat(
                  Quoted(text),
                  " is no size from 32MiB to 1PiB, such as 1.5GiB: ", cause));
  };
  const std::string bare(absl::StripAsciiWhitespace(text));
  double number = 0;
  const auto [rest, error] =
      std::from_chars(bare.data(), bare.data() + bare.size(), number);
  if (error != std::errc()) throw bad("it does not start with a number");
  // CLI11 replaces the text by its bytes, or throws. "G" is "GiB", and no unit
  // at all is a byte.
  std::string unit = absl::StrCat("1 ", rest);
  try {
    CLI::AsSizeValue(false)(unit);
  } catch (const CLI::Error&) {
    unit.clear();
  }
  uint64_t unit_bytes = 0;
  if (!absl::SimpleAtoi(unit, &unit_bytes))
    throw bad(Quoted(rest) + " is no unit");
  // The largest call needs 20 MiB.
  const double bytes = number * unit_bytes;
  if (!(bytes >= (32 << 20) && bytes <= 0x1p50))
    throw bad(absl::StrCat("it is ", Shortest(bytes), " bytes"));
  return static_cast<uint64_t>(bytes);
}

template <typename Size>
CLI::Option* AddSize(CLI::App& app, const char* flag, Size& value,
                     const char* help) {
  const auto set = [&value, flag](const std::string& text) {
    value = ParseSize(flag, text);
  };
  return app.add_option_function<std::string>(flag, set, help)
      ->type_name("SIZE");
}

}  // namespace gammad

#endif  // GAMMAD_SERVER_CONFIG_FLAG_NUMBERS_H_
