#include "server/pool/selection.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/text.h"
#include "server/backends/backends.h"

namespace gammad {

absl::StatusOr<Selection> Selection::Parse(
    const std::vector<std::string>& entries) {
  constexpr size_t kMaxEntries = 256;
  if (entries.size() > kMaxEntries) {
    return absl::InvalidArgumentError(
        absl::StrCat("devices has ", entries.size(), " entries; at most ",
                     kMaxEntries, " are allowed"));
  }
  Selection selection;
  for (const std::string& entry : entries) {
    const std::string name =
        absl::AsciiStrToLower(absl::StripAsciiWhitespace(entry));
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(name, absl::MaxSplits(':', 1));
    const bool known = std::ranges::any_of(
        Backends(), [&](const Backend& b) { return parts.first == b.name; });
    uint32_t index = 0;
    if (name == "auto") {
      selection.automatic = true;
    } else if (known && name == parts.first) {
      selection.names.push_back(name);
    } else if (known && absl::SimpleAtoi(parts.second, &index)) {
      selection.names.push_back(absl::StrCat(parts.first, ":", index));
    } else {
      return absl::InvalidArgumentError(absl::StrCat(
          "devices has ", Quoted(entry),
          "; each entry must be auto, cpu, cuda, ze or an id such as ze:11"));
    }
  }
  return selection;
}

bool Selection::Names(const DeviceInfo& device) const {
  return std::ranges::any_of(
      names, [&](const std::string& name) { return Means(name, device); });
}

}  // namespace gammad
