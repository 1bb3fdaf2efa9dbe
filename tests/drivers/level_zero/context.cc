#include "tests/drivers/level_zero/context.h"

#include <algorithm>

#include "tests/drivers/common/misuse.h"

namespace gammad::drivers::level_zero {

ze_driver_handle_t TheDriver() {
  static char driver;
  return reinterpret_cast<ze_driver_handle_t>(&driver);
}

void CheckDriver(ze_driver_handle_t driver) {
  if (driver != TheDriver()) Misuse("unknown driver handle");
}

bool Context::Covers(const Device& device) const {
  return std::all_of(
      device.tiles.begin(), device.tiles.end(),
      [this](const auto* tile) { return engines.contains(tile->index()); });
}

std::shared_ptr<const Device> Context::DeviceOf(
    ze_device_handle_t handle) const {
  auto device = Devices::Instance().Get(handle);
  if (!Covers(*device)) Misuse("device outside the context");
  return device;
}

bool NoticeLoss(const PhysicalDevice& tile) {
  const bool fault = tile.HasLostFault();
  bool lost = fault;
  Contexts::Instance().ForEach([&](const Context& context) {
    const auto found = context.engines.find(tile.index());
    if (found == context.engines.end()) return;
    if (fault) Scheduler::Instance().Lose(*found->second);
    lost = lost || found->second->lost();
  });
  return lost;
}

}  // namespace gammad::drivers::level_zero
