// Modules, and kernels with the state that a launch captures.
#ifndef GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_MODULE_H_
#define GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_MODULE_H_

#include <level_zero/ze_api.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "tests/drivers/common/commands.h"
#include "tests/drivers/common/registry.h"
#include "tests/drivers/level_zero/context.h"
#include "tests/drivers/level_zero/program.h"
#include "tests/drivers/level_zero/spirv.h"

namespace gammad::drivers::level_zero {

struct Module {
  static constexpr char kName[] = "module";

  std::shared_ptr<const Context> context;
  std::shared_ptr<const Device> device;
  std::string spirv;
  Interface interface;
  const Program* program;
};

using Modules = Registry<ze_module_handle_t, const Module>;

// For one thread at a time. Anything else is a misuse.
class Kernel {
 public:
  static constexpr char kName[] = "kernel";

  // `name` is one of the module's kernels.
  Kernel(std::shared_ptr<const Module> module, std::string name);

  const Module& module() const { return *module_; }
  const Signature& signature() const { return signature_; }

  ze_result_t SetGroupSize(const Dimensions& size);
  ze_result_t SetArgument(uint32_t index, size_t size, const void* value);

  // It is a misuse if the group size or an argument has never been set.
  Launch Capture(const Dimensions& group_count);

 private:
  struct Slot {
    std::optional<Argument> argument;
    // The thread that has set the argument and not launched yet.
    std::optional<std::thread::id> setter;
  };

  const std::shared_ptr<const Module> module_;
  const std::string name_;
  const Signature& signature_;
  absl::Mutex mutex_;
  std::optional<Dimensions> group_size_ ABSL_GUARDED_BY(mutex_);
  std::vector<Slot> slots_ ABSL_GUARDED_BY(mutex_);
};

using Kernels = Registry<ze_kernel_handle_t, Kernel>;

}  // namespace gammad::drivers::level_zero

#endif  // GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_MODULE_H_
