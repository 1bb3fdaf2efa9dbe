// The CUDA driver API, opened at run time.
#ifndef GAMMAD_ENGINE_CUDA_CUDA_API_H_
#define GAMMAD_ENGINE_CUDA_CUDA_API_H_

#include <cuda.h>

#include <cstddef>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

// cuda.h renames some of these to a versioned symbol. The renaming applies here
// too, so each pointer is looked up under the name that fits its type.
#define GAMMAD_CUDA_FUNCTIONS(X)                 \
  X(cuCtxGetCurrent)                             \
  X(cuCtxGetId)                                  \
  X(cuCtxGetDevice)                              \
  X(cuCtxPopCurrent)                             \
  X(cuCtxPushCurrent)                            \
  X(cuDeviceGet)                                 \
  X(cuDeviceGetCount)                            \
  X(cuDeviceGetAttribute)                        \
  X(cuDeviceGetName)                             \
  X(cuDeviceGetPCIBusId)                         \
  X(cuDeviceGetUuid_v2)                          \
  X(cuDevicePrimaryCtxRelease)                   \
  X(cuDevicePrimaryCtxRetain)                    \
  X(cuFuncSetAttribute)                          \
  X(cuGetErrorName)                              \
  X(cuInit)                                      \
  X(cuLaunchKernel)                              \
  X(cuMemAddressFree)                            \
  X(cuMemAddressReserve)                         \
  X(cuMemAlloc)                                  \
  X(cuMemCreate)                                 \
  X(cuMemExportToShareableHandle)                \
  X(cuMemFree)                                   \
  X(cuMemFreeHost)                               \
  X(cuMemHostAlloc)                              \
  X(cuMemHostRegister)                           \
  X(cuMemHostUnregister)                         \
  X(cuMemImportFromShareableHandle)              \
  X(cuMemMap)                                    \
  X(cuMemRelease)                                \
  X(cuMemSetAccess)                              \
  X(cuMemUnmap)                                  \
  X(cuMemcpyHtoDAsync)                           \
  X(cuMemsetD8Async)                             \
  X(cuMemcpyDtoHAsync)                           \
  X(cuModuleGetFunction)                         \
  X(cuModuleLoadData)                            \
  X(cuModuleUnload)                              \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
  X(cuPointerGetAttribute)                       \
  X(cuStreamCreate)                              \
  X(cuStreamDestroy)                             \
  X(cuStreamGetCtx)                              \
  X(cuStreamIsCapturing)                         \
  X(cuStreamQuery)                               \
  X(cuStreamSynchronize)                         \
  X(cuThreadExchangeStreamCaptureMode)

// Calls a function of the API and gives its result as a Status.
#define GAMMAD_CUDA(api, function, ...) \
  (api).ToStatus(#function, (api).function(__VA_ARGS__))

namespace gammad::cuda {

// Such as "CUDA 12.4".
std::string VersionText(int version);

struct Api {
  // Opens and initialises the driver, once.
  static absl::StatusOr<const Api*> Get();

  // An error that lasts for the life of the process is ABORTED.
  absl::Status ToStatus(const char* function, CUresult result) const;

  // Maps an allocation for the current context's device, and takes over the
  // handle. The same context must be current when the last copy goes.
  absl::StatusOr<std::shared_ptr<std::byte>> MapAndRelease(
      CUmemGenericAllocationHandle handle, size_t bytes,
      CUmemAccess_flags access) const;

  int version;  // The newest CUDA that the driver knows, as CUDA_VERSION is.

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define GAMMAD_DECLARE(function) decltype(&::function) function;
  GAMMAD_CUDA_FUNCTIONS(GAMMAD_DECLARE)
#undef GAMMAD_DECLARE
};

}  // namespace gammad::cuda

#endif  // GAMMAD_ENGINE_CUDA_CUDA_API_H_
