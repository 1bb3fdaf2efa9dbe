#include "tests/drivers/common/pins.h"

#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"
#include "tests/drivers/common/misuse.h"

namespace gammad::drivers {
namespace {

struct Pins {
  absl::Mutex mutex;
  std::vector<std::shared_ptr<const Pin>> live ABSL_GUARDED_BY(mutex);
};

Pins& ThePins() {
  static auto* const pins = new Pins;
  return *pins;
}

size_t RemoveIf(absl::FunctionRef<bool(const Pin&)> chosen) {
  Pins& pins = ThePins();
  absl::MutexLock lock(&pins.mutex);
  return std::erase_if(pins.live, [chosen](const auto& pin) {
    if (!chosen(*pin)) return false;
    if (pin.use_count() > 1) Misuse("host memory unpinned while in use");
    // A real driver would send copies for the address's next owner to the old
    // pages.
    if (!IsMapped(pin->begin, pin->size))
      Misuse("host memory unmapped while pinned");
    pin->device.Count("unregister", pin->size);
    return true;
  });
}

}  // namespace

bool AddPin(const Pin& pin) {
  Pins& pins = ThePins();
  absl::MutexLock lock(&pins.mutex);
  for (const auto& other : pins.live) {
    if (other->Contains(pin.begin, 1) || pin.Contains(other->begin, 1))
      return false;
  }
  pins.live.push_back(std::make_shared<Pin>(pin));
  pin.device.Count("register", pin.size);
  return true;
}

std::shared_ptr<const Pin> FindPin(const void* address) {
  Pins& pins = ThePins();
  absl::MutexLock lock(&pins.mutex);
  for (const auto& pin : pins.live) {
    if (pin->Contains(address, 1)) return pin;
  }
  return nullptr;
}

bool RemovePin(const void* address) {
  return RemoveIf([address](const Pin& pin) {
           return pin.Contains(address, 1);
         }) != 0;
}

void RemovePins(const void* context) {
  RemoveIf([context](const Pin& pin) { return pin.context == context; });
}

}  // namespace gammad::drivers
