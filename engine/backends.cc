#include "engine/backends.h"

#include <array>

#include "engine/cpu/cpu_device.h"
#include "engine/cuda/discovery.h"
#include "engine/hip/discovery.h"
#include "engine/level_zero/discovery.h"

namespace gammad {
namespace {

[[maybe_unused]] absl::StatusOr<Devices> LeftOut(const BackendOptions&) {
  return absl::UnimplementedError(
      "this build of gammad leaves it out; `deploy/quickstart.sh --rootless` "
      "builds for every GPU");
}

}  // namespace

std::span<const Backend> Backends() {
  static constexpr std::array kBackends = {
#if GAMMAD_WITH_LEVEL_ZERO
    Backend{"ze", FindLevelZeroDevices},
#else
    Backend{"ze", LeftOut},
#endif
#if GAMMAD_WITH_CUDA
    Backend{"cuda", FindCudaDevices},
#else
    Backend{"cuda", LeftOut},
#endif
#if GAMMAD_WITH_HIP
    Backend{"hip", FindHipDevices},
#else
    Backend{"hip", LeftOut},
#endif
    Backend{"cpu", FindCpuDevices},
  };
  return kBackends;
}

}  // namespace gammad
