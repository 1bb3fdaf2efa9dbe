#include "common/token_file.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/small_file.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad {

absl::StatusOr<std::vector<NamedToken>> ReadTokenFile(const std::string& path) {
  GAMMAD_ASSIGN_OR_RETURN(const std::string text, ReadSmallFile(path));
  std::vector<NamedToken> tokens;
  int number = 0;
  for (const absl::string_view line :
       absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    ++number;
    std::vector<std::string> words =
        absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    words.erase(
        std::ranges::find(words, '#',
                          [](const std::string& word) { return word.front(); }),
        words.end());
    if (words.empty()) continue;
    const auto bad = [&](const char* why) {
      return absl::InvalidArgumentError(
          absl::StrCat(Quoted(path), ", line ", number, ": ", why));
    };
    for (const std::string& word : words) {
      if (!std::ranges::all_of(word, absl::ascii_isgraph))
        return bad("names and tokens are printable ASCII; is the file UTF-16?");
    }
    if (words.size() > 2)
      return bad("a line is a name and a token, with no space inside either");
    if (words.back().size() < 16 || words.back().size() > 1024) {
      return bad(
          "a token has 16 to 1,024 characters; `openssl rand -hex 32` makes "
          "one");
    }
    tokens.push_back(
        {words.size() == 2 ? words.front() : "", words.back(), number});
  }
  return tokens;
}

}  // namespace gammad
