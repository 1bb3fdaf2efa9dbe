#ifndef GAMMAD_ENGINE_SELECTION_H_
#define GAMMAD_ENGINE_SELECTION_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/device.h"

namespace gammad {

// A list of devices, as the daemon's --devices and a request's name them.
struct Selection {
  // Each entry is "auto", a backend or a device id.
  static absl::StatusOr<Selection> Parse(
      const std::vector<std::string>& entries);

  // Whether `name`, a backend or an id, means this device.
  static bool Means(const std::string& name, const DeviceInfo& device) {
    return name == device.backend || name == device.id;
  }

  bool empty() const { return !automatic && names.empty(); }
  bool Names(const DeviceInfo& device) const;

  // Whether a healthy device may serve the selection.
  bool Admits(const DeviceInfo& device, bool any_healthy_gpu) const {
    return Names(device) || (automatic && device.is_gpu() == any_healthy_gpu);
  }

  bool automatic = false;  // Every healthy GPU, else the CPU.
  std::vector<std::string> names = {};
  bool by_default =
      false;  // The request named none, so these are the daemon's.
};

// The devices that a selection could come to use: with `auto`, all of them.
absl::StatusOr<Devices> FindDevices(const Selection& selection,
                                    const BackendOptions& options);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_SELECTION_H_
