#include "engine/binary_cache.h"

#include <utility>

#include "absl/time/time.h"

namespace gammad {

absl::Status BinaryCache::LoadOrCompile(
    const std::string& key, absl::FunctionRef<absl::Status(const Binary&)> load,
    absl::FunctionRef<absl::StatusOr<Binary>()> compile) {
  // A device whose driver is stuck must not hold up the others for good.
  constexpr absl::Duration kLongestWait = absl::Minutes(1);
  const Binary* shared = nullptr;
  {
    const absl::MutexLock lock(&mutex_);
    const auto idle = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
      return !compiling_.contains(key);
    };
    mutex_.AwaitWithTimeout(absl::Condition(&idle), kLongestWait);
    if (binaries_.contains(key)) {
      shared = &binaries_[key];
    } else {
      compiling_.insert(key);
    }
  }
  if (shared != nullptr)
    return load(*shared).ok() ? absl::OkStatus() : compile().status();

  absl::StatusOr<Binary> made = compile();
  const absl::MutexLock lock(&mutex_);
  compiling_.erase(key);
  if (!made.ok()) return made.status();
  binaries_.try_emplace(key, *std::move(made));
  if (watcher_) watcher_(binaries_);
  return absl::OkStatus();
}

BinaryCache::Binaries BinaryCache::Copy() const {
  const absl::MutexLock lock(&mutex_);
  return binaries_;
}

void BinaryCache::Add(Binaries binaries) {
  const absl::MutexLock lock(&mutex_);
  binaries_.merge(binaries);
}

void BinaryCache::Watch(std::function<void(const Binaries&)> watcher) {
  const absl::MutexLock lock(&mutex_);
  watcher_ = std::move(watcher);
}

}  // namespace gammad
