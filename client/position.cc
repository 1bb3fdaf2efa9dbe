#include "gammad/position.h"

#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "kernels/work/work.h"

namespace gammad {

// The last word shows that no digit has been cut off.
std::string Position::ToString() const {
  return absl::StrCat("gammad-position/1 algorithm=", algorithm, " seed=", seed,
                      " stream=", stream, " offset=", offset, " end");
}

absl::StatusOr<Position> Position::Parse(absl::string_view text) {
  const std::vector<absl::string_view> words =
      absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"),
                     absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  const auto bad = [text](const char* why) {
    return absl::InvalidArgumentError(
        absl::StrCat("position ", Quoted(text), why));
  };
  if (words.empty() || !absl::StartsWith(words[0], "gammad-position/"))
    return bad(" is not one that a generator saved");
  if (words[0] != "gammad-position/1")
    return bad(" has a format that only a newer gammad reads");
  const auto field = [&words](size_t i, absl::string_view name, auto& value) {
    absl::string_view word = words[i];
    return absl::ConsumePrefix(&word, name) && absl::SimpleAtoi(word, &value);
  };
  Position position;
  if (words.size() != 6 || words[5] != "end" ||
      !field(1, "algorithm=", position.algorithm) ||
      !field(2, "seed=", position.seed) ||
      !field(3, "stream=", position.stream) ||
      !field(4, "offset=", position.offset)) {
    return bad(" is cut short or damaged");
  }
  GAMMAD_RETURN_IF_ERROR(CheckAlgorithm(position.algorithm));
  GAMMAD_RETURN_IF_ERROR(CheckIndices(position.offset, 0));
  return position;
}

}  // namespace gammad
