#ifndef GAMMAD_ENGINE_SYCL_FIND_BRIDGE_H_
#define GAMMAD_ENGINE_SYCL_FIND_BRIDGE_H_

#include "absl/status/statusor.h"
#include "gammad/sycl_bridge.h"

namespace gammad {

// Loads the bridge for the SYCL runtime that this process already has. It lies
// beside the file that holds this code, or wherever the loader looks. It never
// loads a runtime.
absl::StatusOr<const SyclBridge*> FindSyclBridge();

}  // namespace gammad

#endif  // GAMMAD_ENGINE_SYCL_FIND_BRIDGE_H_
