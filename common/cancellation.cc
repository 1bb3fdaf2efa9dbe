#include "gammad/cancellation.h"

namespace gammad {

void Cancellation::Cancel() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  changed_.notify_all();
  for (const auto& watcher : watchers_) {
    if (const auto function = watcher.lock()) (*function)();
  }
}

bool Cancellation::Sleep(absl::Duration time) const {
  std::unique_lock lock(mutex_);
  if (time == absl::ZeroDuration()) return cancelled_;
  return changed_.wait_for(lock, absl::ToChronoNanoseconds(time),
                           [this] { return cancelled_; });
}

void Cancellation::Watch(
    const std::shared_ptr<const std::function<void()>>& function) {
  const std::lock_guard lock(mutex_);
  std::erase_if(watchers_,
                [](const auto& watcher) { return watcher.expired(); });
  cancelled_ ? (*function)() : watchers_.push_back(function);
}

}  // namespace gammad
