#include "common/cgroup.h"

#include <filesystem>
#include <fstream>
#include <map>

#include "tests/support/testing.h"

namespace gammad {
namespace {

uint64_t LimitOn(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root =
      absl::StrCat(testing::TempDir(), "/gammad-cgroup-", DrawSeed());
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  const uint64_t limit = CgroupMemoryLimit(root);
  std::filesystem::remove_all(root);
  return limit;
}

TEST(CgroupTest, TheLeastLimitOfAnyLevelHolds) {
  EXPECT_EQ(LimitOn({{"proc/self/cgroup", "0::/job:1/step/task\n"},
                     {"sys/fs/cgroup/job:1/memory.max", "1000\n"},
                     {"sys/fs/cgroup/job:1/step/memory.max", "2000\n"},
                     {"sys/fs/cgroup/job:1/step/task/memory.max", "max\n"},
                     {"sys/fs/cgroup/other/memory.max", "5\n"}}),
            1000);
}

TEST(CgroupTest, AContainerSeesItsOwnGroupAtTheTop) {
  EXPECT_EQ(LimitOn({{"proc/self/cgroup", "3:cpu:/a\n4:memory:/pods/b\n"},
                     {"sys/fs/cgroup/memory/memory.limit_in_bytes", "70\n"}}),
            70);
  EXPECT_EQ(LimitOn({{"proc/self/cgroup", "0::/\n"},
                     {"sys/fs/cgroup/memory.max", "max\n"}}),
            UINT64_MAX);
}

}  // namespace
}  // namespace gammad
