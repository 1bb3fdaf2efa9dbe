// The live objects of one kind, by the handle that the caller holds.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_REGISTRY_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_REGISTRY_H_

#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "tests/drivers/common/misuse.h"

namespace gammad::drivers {

// Whatever depends on an object (a child, an unfinished command, a call on
// another thread) shares ownership of it. So an object is in use exactly when
// it has an owner besides the registry.
//
// Handles are never reused, and an unknown one is a misuse. T::kName names the
// kind in messages. Thread-safe.
template <typename Handle, typename T>
class Registry {
 public:
  // Never destroyed: callers may release handles while the process exits.
  static Registry& Instance() {
    static auto* const registry = new Registry;
    return *registry;
  }

  Handle Add(std::shared_ptr<T> object) {
    absl::MutexLock lock(&mutex_);
    const auto handle = std::bit_cast<Handle>(++last_handle_);
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  std::shared_ptr<T> Get(Handle handle) {
    absl::MutexLock lock(&mutex_);
    return Find(handle);
  }

  // As Get, for an `action` that is a misuse on an object in use.
  std::shared_ptr<T> GetUnused(Handle handle, const char* action) {
    absl::MutexLock lock(&mutex_);
    const std::shared_ptr<T>& object = Find(handle);
    if (object.use_count() > 1) Misuse(T::kName, " ", action, " while in use");
    return object;
  }

  // Invalidates the handle. The object lives on for those that use it.
  void Forget(Handle handle) {
    absl::MutexLock lock(&mutex_);
    objects_.erase(handle);
  }

  void Destroy(Handle handle) {
    GetUnused(handle, "destroyed");
    Forget(handle);
  }

  // `visit` takes a T& and must not call this registry.
  template <typename Visit>
  void ForEach(Visit visit) {
    absl::MutexLock lock(&mutex_);
    for (const auto& [handle, object] : objects_) visit(*object);
  }

 private:
  Registry() = default;

  const std::shared_ptr<T>& Find(Handle handle)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const auto found = objects_.find(handle);
    if (found == objects_.end()) Misuse("unknown ", T::kName, " handle");
    return found->second;
  }

  absl::Mutex mutex_;
  // Starts above the small values that the APIs reserve, at an address of its
  // own so that a handle of another kind is unknown here.
  uintptr_t last_handle_ ABSL_GUARDED_BY(mutex_) =
      std::bit_cast<uintptr_t>(this) << 16;
  std::map<Handle, std::shared_ptr<T>> objects_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_REGISTRY_H_
