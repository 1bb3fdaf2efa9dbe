#ifndef GAMMAD_ENGINE_BINARY_CACHE_H_
#define GAMMAD_ENGINE_BINARY_CACHE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

namespace gammad {

// What a driver's compiler makes of a module.
using Binary = std::vector<uint8_t>;

// Lets the devices of one kind share one compilation of each module. A key
// names both the kind and the module. Thread-safe.
class BinaryCache {
 public:
  using Binaries = std::map<std::string, Binary>;

  // Calls `load` with the key's binary, after waiting for any thread that is
  // making it. If there is none, or the device refuses it, calls `compile`
  // instead. A failure is not kept, since it may be one device's alone.
  absl::Status LoadOrCompile(
      const std::string& key,
      absl::FunctionRef<absl::Status(const Binary&)> load,
      absl::FunctionRef<absl::StatusOr<Binary>()> compile);

  // These three pass binaries between processes.
  Binaries Copy() const;
  void Add(Binaries binaries);
  // `watcher` hears of all the binaries after each compilation, under the lock.
  void Watch(std::function<void(const Binaries&)> watcher);

 private:
  mutable absl::Mutex mutex_;
  // An entry never changes once it is there.
  Binaries binaries_ ABSL_GUARDED_BY(mutex_);
  std::set<std::string> compiling_ ABSL_GUARDED_BY(mutex_);
  std::function<void(const Binaries&)> watcher_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gammad

#endif  // GAMMAD_ENGINE_BINARY_CACHE_H_
