// The CUDA driver API, opened at run time.
#ifndef GAMMAD_SERVER_BACKENDS_CUDA_CUDA_API_H_
#define GAMMAD_SERVER_BACKENDS_CUDA_CUDA_API_H_

#include <cuda.h>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

// cuda.h renames some of these to a versioned symbol. The renaming applies here
// too, so each pointer is looked up under the name that fits its type.
#define GAMMAD_CUDA_FUNCTIONS(X)                 \
  X(cuCtxPopCurrent)                             \
  X(cuCtxPushCurrent)                            \
  X(cuDeviceGet)                                 \
  X(cuDeviceGetCount)                            \
  X(cuDeviceGetAttribute)                        \
  X(cuDeviceGetName)                             \
  X(cuDeviceGetPCIBusId)                         \
  X(cuDeviceGetUuid)                             \
  X(cuDevicePrimaryCtxRelease)                   \
  X(cuDevicePrimaryCtxRetain)                    \
  X(cuGetErrorName)                              \
  X(cuInit)                                      \
  X(cuLaunchKernel)                              \
  X(cuMemAlloc)                                  \
  X(cuMemFree)                                   \
  X(cuMemFreeHost)                               \
  X(cuMemHostAlloc)                              \
  X(cuMemcpyDtoHAsync)                           \
  X(cuModuleGetFunction)                         \
  X(cuModuleLoadData)                            \
  X(cuModuleUnload)                              \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
  X(cuStreamCreate)                              \
  X(cuStreamDestroy)                             \
  X(cuStreamQuery)

// Calls a function of the API and gives its result as a Status.
#define GAMMAD_CUDA(api, function, ...) \
  (api).ToStatus(#function, (api).function(__VA_ARGS__))

namespace gammad::cuda {

struct Api {
  // Opens and initialises the driver, once.
  static absl::StatusOr<const Api*> Get();

  absl::Status ToStatus(const char* function, CUresult result) const;

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define GAMMAD_DECLARE(function) decltype(&::function) function;
  GAMMAD_CUDA_FUNCTIONS(GAMMAD_DECLARE)
#undef GAMMAD_DECLARE
};

}  // namespace gammad::cuda

#endif  // GAMMAD_SERVER_BACKENDS_CUDA_CUDA_API_H_
