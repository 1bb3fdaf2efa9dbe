// The driver handle and contexts. Everything here is thread-safe.
#ifndef GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_CONTEXT_H_
#define GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_CONTEXT_H_

#include <level_zero/ze_api.h>

#include <map>
#include <memory>

#include "tests/drivers/common/physical_device.h"
#include "tests/drivers/common/registry.h"
#include "tests/drivers/common/scheduler.h"
#include "tests/drivers/level_zero/topology.h"

namespace gammad::drivers::level_zero {

ze_driver_handle_t TheDriver();

// Any other handle is a misuse.
void CheckDriver(ze_driver_handle_t driver);

struct Context {
  static constexpr char kName[] = "context";

  bool Covers(const Device& device) const;

  // It is a misuse if the context does not cover the device.
  std::shared_ptr<const Device> DeviceOf(ze_device_handle_t handle) const;

  // By the physical index of each tile that the context covers.
  std::map<int, std::shared_ptr<Engine>> engines;
  // Host memory is counted against this one.
  PhysicalDevice* first_tile = nullptr;
};

using Contexts = Registry<ze_context_handle_t, const Context>;

// Brings a `lost` fault into force, and returns whether the tile is lost. It
// recovers once the fault is gone and the contexts that it hit are destroyed.
bool NoticeLoss(const PhysicalDevice& tile);

}  // namespace gammad::drivers::level_zero

#endif  // GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_CONTEXT_H_
