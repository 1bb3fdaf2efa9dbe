// Six cards of two tiles, as ZE_FLAT_DEVICE_HIERARCHY and ZE_AFFINITY_MASK
// present them. The variables are read once, and the result never changes.
#ifndef GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_TOPOLOGY_H_
#define GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_TOPOLOGY_H_

#include <level_zero/ze_api.h>

#include <vector>

#include "tests/drivers/common/physical_device.h"
#include "tests/drivers/common/registry.h"

namespace gammad::drivers::level_zero {

inline constexpr int kCards = 6;
inline constexpr int kTilesPerCard = 2;

// A tile, or a whole card.
struct Device {
  static constexpr char kName[] = "device";

  // Work that is given to a card runs on its first tile.
  PhysicalDevice& physical() const { return *tiles.front(); }
  // A tile without bf16 is of another kind.
  uint32_t id() const {
    return physical().CurrentFaults().no_bf16 ? 0x0bd0 : 0x0bd6;
  }
  int card() const { return physical().index() / kTilesPerCard; }

  std::vector<PhysicalDevice*> tiles;
  std::vector<ze_device_handle_t> sub_devices;
  bool is_sub_device = false;
};

using Devices = Registry<ze_device_handle_t, const Device>;

// What zeDeviceGet lists.
const std::vector<ze_device_handle_t>& RootDevices();

}  // namespace gammad::drivers::level_zero

#endif  // GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_TOPOLOGY_H_
