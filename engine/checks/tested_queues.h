// A device's queues, which run no module that they have not tested.
#ifndef GAMMAD_ENGINE_CHECKS_TESTED_QUEUES_H_
#define GAMMAD_ENGINE_CHECKS_TESTED_QUEUES_H_

#include <array>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "engine/device.h"
#include "kernels/gpu/modules.h"

namespace gammad {

// The others wait for their first use.
inline constexpr std::array kStartUpModules = {
    Module{kGamma, Operation::kFill}, Module{kGamma, Operation::kMoments}};

// The modules that a device is wanted for. Thread-safe.
class WantedModules {
 public:
  // Called with all of them, before the device first touches a new one. An
  // error is the device's.
  using Trial = std::function<absl::Status(const std::set<Module>&)>;

  explicit WantedModules(std::span<const Module> modules = kStartUpModules,
                         Trial trial = nullptr)
      : trial_(std::move(trial)), modules_(modules.begin(), modules.end()) {}

  std::set<Module> List() const;

  // The device is about to be tested from the start.
  void ForgetTrials();

  // The module is added even if its trial fails.
  absl::Status Add(Module module);

 private:
  const Trial trial_;
  mutable absl::Mutex mutex_;
  std::set<Module> modules_ ABSL_GUARDED_BY(mutex_);
  // For the device's other queues, until it is tested again.
  absl::Status verdict_ ABSL_GUARDED_BY(mutex_);
};

struct TestedQueues {
  Conversions conversions;
  std::vector<std::unique_ptr<Queue>> queues;
};

// The device's queues, with the best conversions under which the modules in
// `wanted` build and pass the self-test on every queue. A queue tests any other
// module before its first job there, and adds it to `wanted`. So a device that
// fails then does not come back until it passes that module too.
absl::StatusOr<TestedQueues> OpenTestedQueues(
    Device& device,
    const std::shared_ptr<WantedModules>& wanted =
        std::make_shared<WantedModules>(),
    const NoteTaker& note = [](const std::string&) {});

}  // namespace gammad

#endif  // GAMMAD_ENGINE_CHECKS_TESTED_QUEUES_H_
