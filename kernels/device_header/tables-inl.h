// CUDA and HIP need a copy of the tables on each side. Every pass declares
// both.

namespace on_host {
#define GAMMAD_TABLE static constexpr
#include "kernels/arithmetic/constants-inl.h"
#include "kernels/arithmetic/special_constants-inl.h"
#include "kernels/device_header/answers-inl.h"
#undef GAMMAD_TABLE
}  // namespace on_host

#ifdef GAMMAD_DEVICE_TWO_SIDES
namespace on_device {
#ifdef __NVCC__
#define GAMMAD_TABLE [[maybe_unused]] static __device__ const
#else
#define GAMMAD_TABLE [[maybe_unused]] static __attribute__((device)) const
#endif
#include "kernels/arithmetic/constants-inl.h"
#include "kernels/arithmetic/special_constants-inl.h"
#include "kernels/device_header/answers-inl.h"
#undef GAMMAD_TABLE
}  // namespace on_device
#endif

// NOLINTBEGIN(google-build-using-namespace)
#if defined(GAMMAD_DEVICE_TWO_SIDES) && \
    (defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__))
using namespace on_device;
#else
using namespace on_host;
#endif
// NOLINTEND(google-build-using-namespace)
