#include "cli/run/node_file.h"

#include <algorithm>
#include <fstream>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/text.h"

namespace gammad::launcher {
namespace {

std::vector<std::string> HostsOnLine(absl::string_view line) {
  line = absl::StripPrefix(line.substr(0, line.find('#')), "\xEF\xBB\xBF");
  std::vector<std::string> words =
      absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
  // A line with options is about one host.
  if (absl::StrContains(line, '=')) words.resize(1);
  for (std::string& word : words) {
    // An IPv6 address has more colons.
    if (std::ranges::count(word, ':') == 1) word.erase(word.find(':'));
  }
  return words;
}

// A bare number is some other format's count.
bool IsHost(const std::string& word) {
  return !std::ranges::all_of(word, absl::ascii_isdigit) &&
         word.front() != '-' && std::ranges::all_of(word, [](char c) {
           return absl::ascii_isalnum(c) || absl::StrContains(".-_:@", c);
         });
}

}  // namespace

// The file has a line for each rank that the job asked for, so it can be long.
absl::StatusOr<std::vector<std::string>> ReadNodeFile(const std::string& path) {
  const auto bad = [&path](const std::string& clause) {
    return absl::InvalidArgumentError(
        absl::StrCat("PBS_NODEFILE is ", Quoted(path), ", ", clause));
  };
  std::ifstream file(path);
  std::vector<std::string> hosts;
  std::set<std::string> seen;
  int number = 1;
  for (std::string line; std::getline(file, line); ++number) {
    for (const std::string& host : HostsOnLine(line)) {
      if (!IsHost(host)) {
        return bad(absl::StrCat("whose line ", number, " has ", Quoted(host),
                                " in place of a host's name"));
      }
      if (seen.insert(host).second) hosts.push_back(host);
    }
  }
  if (!hosts.empty()) return hosts;
  return bad(file.eof() ? "which names no node" : "which cannot be read");
}

}  // namespace gammad::launcher
