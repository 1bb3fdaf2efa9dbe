#ifndef GAMMAD_COMMON_CGROUP_H_
#define GAMMAD_COMMON_CGROUP_H_

#include <cstdint>
#include <string>

namespace gammad {

// The bytes that this process's job or container may hold, or UINT64_MAX. Past
// them the kernel refuses nothing, but kills a process. `root` stands for /.
uint64_t CgroupMemoryLimit(const std::string& root = "");

}  // namespace gammad

#endif  // GAMMAD_COMMON_CGROUP_H_
