// A driver can abort its process over one bad tile. So GPUs first take their
// self-test in a child process, and only those that let it live are touched
// here.

#ifndef GAMMAD_SERVER_TRIAL_H_
#define GAMMAD_SERVER_TRIAL_H_

#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "engine/device.h"
#include "engine/selection.h"

namespace gammad {

// Runs this program again with --trial. Whether the devices pass is not asked.
// What the child compiles is added to options.binaries.
absl::Status TryInChild(const std::vector<std::string>& ids,
                        const std::set<Module>& modules,
                        const BackendOptions& options);

// The child's side.
[[noreturn]] void RunTrial(const Selection& selection,
                           const BackendOptions& options);

}  // namespace gammad

#endif  // GAMMAD_SERVER_TRIAL_H_
