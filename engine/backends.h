#ifndef GAMMAD_ENGINE_BACKENDS_H_
#define GAMMAD_ENGINE_BACKENDS_H_

#include <span>

#include "absl/status/statusor.h"
#include "engine/device.h"

namespace gammad {

struct Backend {
  const char* name;
  // An error says why there is no device: no driver, say. Finding a device
  // takes nothing from it.
  absl::StatusOr<Devices> (*find_devices)(const BackendOptions& options);
};

// Every backend, including those that this build leaves out.
std::span<const Backend> Backends();

}  // namespace gammad

#endif  // GAMMAD_ENGINE_BACKENDS_H_
