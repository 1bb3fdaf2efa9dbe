#include "common/cgroup.h"

#include <algorithm>
#include <fstream>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace gammad {

uint64_t CgroupMemoryLimit(const std::string& root) {
  uint64_t least = UINT64_MAX;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> fields =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3 || !(fields[1].empty() || fields[1] == "memory"))
      continue;
    const char* const name =
        fields[1].empty() ? "memory.max" : "memory.limit_in_bytes";
    // Slurm puts the limit on the job, some levels above the task.
    std::string folder = absl::StrCat(root, "/sys/fs/cgroup/", fields[1]);
    for (const absl::string_view level : absl::StrSplit(fields[2], '/')) {
      absl::StrAppend(&folder, level, "/");
      uint64_t limit = 0;
      if (std::ifstream(folder + name) >> limit) least = std::min(least, limit);
    }
  }
  return least;
}

}  // namespace gammad
