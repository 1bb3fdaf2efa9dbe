#include "engine/selection.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/text.h"
#include "engine/backends.h"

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
          "; each entry must be auto, cpu, cuda, hip, ze or an id such as "
          "ze:11"));
    }
  }
  return selection;
}

bool Selection::Names(const DeviceInfo& device) const {
  return std::ranges::any_of(
      names, [&](const std::string& name) { return Means(name, device); });
}

absl::StatusOr<Devices> FindDevices(const Selection& selection,
                                    const BackendOptions& options) {
  Devices devices;
  for (const Backend& backend : Backends()) {
    const bool named =
        std::ranges::any_of(selection.names, [&](const std::string& name) {
          return name.substr(0, name.find(':')) == backend.name;
        });
    if (!named && !selection.automatic) continue;
    absl::StatusOr<Devices> found = backend.find_devices(options);
    if (!found.ok()) {
      const std::string why = absl::StrCat(
          "there is no ", backend.name, " device: ", found.status().message());
      if (named) return absl::FailedPreconditionError(why);
      options.note(why);
      continue;
    }
    for (auto& device : *found) {
      if (selection.automatic || selection.Names(device->info())) {
        devices.push_back(std::move(device));
      }
    }
  }
  return devices;
}

}  // namespace gammad
