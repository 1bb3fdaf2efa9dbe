#include "tests/drivers/level_zero/topology.h"

#include <deque>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/drivers/common/environment.h"

namespace gammad::drivers::level_zero {
namespace {

// Entries that name no tile in this hierarchy are dropped in silence.
bool IsVisible(int tile, bool composite) {
  const std::string mask = Variable("ZE_AFFINITY_MASK").value_or("");
  if (mask.empty()) return true;
  const std::set<std::string> entries = absl::StrSplit(mask, ',');
  if (!composite) return entries.contains(absl::StrCat(tile));
  const int card = tile / kTilesPerCard;
  return entries.contains(absl::StrCat(card)) ||
         entries.contains(absl::StrCat(card, ".", tile % kTilesPerCard));
}

ze_device_handle_t AddDevice(Device device) {
  return Devices::Instance().Add(std::make_shared<Device>(std::move(device)));
}

struct Topology {
  Topology() {
    const std::string hierarchy =
        Variable("ZE_FLAT_DEVICE_HIERARCHY").value_or("FLAT");
    const bool composite = hierarchy == "COMPOSITE";
    for (int card = 0; card < kCards; ++card) {
      std::vector<PhysicalDevice*> visible;
      for (int i = 0; i < kTilesPerCard; ++i) {
        const int tile = card * kTilesPerCard + i;
        if (IsVisible(tile, composite)) {
          visible.push_back(&tiles.emplace_back("ze", tile));
        }
      }
      // A card that is masked down to one tile appears as that tile.
      if (composite && visible.size() > 1) {
        roots.push_back(
            AddDevice({visible, AddTiles(visible, /*as_sub_devices=*/true)}));
      } else {
        const auto added = AddTiles(visible, hierarchy == "COMBINED");
        roots.insert(roots.end(), added.begin(), added.end());
      }
    }
  }

  static std::vector<ze_device_handle_t> AddTiles(
      const std::vector<PhysicalDevice*>& visible, bool as_sub_devices) {
    std::vector<ze_device_handle_t> handles;
    handles.reserve(visible.size());
    for (PhysicalDevice* tile : visible) {
      handles.push_back(AddDevice({{tile}, {}, as_sub_devices}));
    }
    return handles;
  }

  std::deque<PhysicalDevice> tiles;
  std::vector<ze_device_handle_t> roots;
};

}  // namespace

const std::vector<ze_device_handle_t>& RootDevices() {
  static const auto* const topology = new Topology;
  return topology->roots;
}

}  // namespace gammad::drivers::level_zero
