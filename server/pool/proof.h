// A device's queues, which run no module that they have not tested.
#ifndef GAMMAD_SERVER_POOL_PROOF_H_
#define GAMMAD_SERVER_POOL_PROOF_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/modules.h"
#include "server/backends/device.h"

namespace gammad {

// The others wait for their first use.
inline constexpr std::array kStartUpModules = {Module::kFill, Module::kMoments};

// Thread-safe.
class ModuleSet {
 public:
  explicit ModuleSet(std::span<const Module> modules = kStartUpModules) {
    for (const Module module : modules) Add(module);
  }

  void Add(Module module) { bits_ |= 1U << static_cast<int>(module); }
  bool Has(Module module) const {
    return (bits_ >> static_cast<int>(module) & 1) != 0;
  }

 private:
  std::atomic<uint32_t> bits_ = 0;
};

struct Proof {
  Conversions conversions;
  std::vector<std::unique_ptr<Queue>> queues;
};

// The device's queues, with the best conversions under which the modules in
// `wanted` build and pass the self-test on every queue. A queue tests any other
// module before its first job there, and adds it to `wanted`. So a device that
// fails then does not come back until it passes that module too.
absl::StatusOr<Proof> Prove(
    Device& device,
    const std::shared_ptr<ModuleSet>& wanted = std::make_shared<ModuleSet>());

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_PROOF_H_
