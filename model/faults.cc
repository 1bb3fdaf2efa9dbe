#include "model/faults.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "absl/strings/ascii.h"
#include "common/text.h"

namespace gammad::model {
namespace {

// Insertions, deletions, changes and swaps of neighbours, whatever the case.
size_t EditDistance(absl::string_view a, absl::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return absl::ascii_tolower(a[i - 1]) == absl::ascii_tolower(b[j - 1]);
  };
  std::array<std::vector<size_t>, 3> rows;
  rows.fill(std::vector<size_t>(b.size() + 1));
  auto& [older, last, row] = rows;
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    std::rotate(rows.begin(), rows.begin() + 1, rows.end());
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min(
          {last[j] + 1, row[j - 1] + 1, last[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j))
        row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string LikelySpelling(absl::string_view word,
                           std::span<const absl::string_view> names) {
  constexpr size_t kLongest = 64;
  absl::string_view best;
  size_t least = (word.size() + 4) / 3;
  for (const absl::string_view name : names) {
    if (name == word || std::max(name.size(), word.size()) > kLongest) continue;
    if (const size_t distance = EditDistance(word, name); distance < least) {
      least = distance;
      best = name;
    }
  }
  return best.empty() ? ""
                      : absl::StrCat("; did you mean ", Escaped(best), "?");
}

}  // namespace gammad::model
