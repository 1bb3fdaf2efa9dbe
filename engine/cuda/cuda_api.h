// What CUDA's driver API has beside that which HIP shares.
#ifndef GAMMAD_ENGINE_CUDA_CUDA_API_H_
#define GAMMAD_ENGINE_CUDA_CUDA_API_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "engine/driver_api/api.h"

// Our name, CUDA's, and the parameters.
#define GAMMAD_CUDA_FUNCTIONS(X)                                       \
  X(current_context, cuCtxGetCurrent, void**)                          \
  X(context_id, cuCtxGetId, void*, uint64_t*)                          \
  X(push_context, cuCtxPushCurrent, void*)                             \
  X(pop_context, cuCtxPopCurrent, void**)                              \
  X(retain_context, cuDevicePrimaryCtxRetain, void**, int)             \
  X(release_context, cuDevicePrimaryCtxRelease, int)                   \
  X(stream_context, cuStreamGetCtx, void*, void**)                     \
  X(set_kernel_attribute, cuFuncSetAttribute, void*, int, int)         \
  X(pointer_attribute, cuPointerGetAttribute, void*, int, const void*) \
  X(error_name, cuGetErrorName, int, const char**)

namespace gammad::cuda {

// Such as "CUDA 12.4".
std::string VersionText(int version);

class Api final : public driver_api::Api {
 public:
  // Opens and initialises the driver, once.
  static absl::StatusOr<const Api*> Get();

  explicit Api(SharedLibrary library);

  // The newest CUDA that the driver knows, as CUDA_VERSION is.
  int version() const { return version_; }
  std::string VersionText() const override {
    return cuda::VersionText(version_);
  }

  // The primary context.
  absl::StatusOr<driver_api::Place> Retain(int device) const override;

#define GAMMAD_DECLARE(name, cuda, ...) Function<__VA_ARGS__> name;
  GAMMAD_CUDA_FUNCTIONS(GAMMAD_DECLARE)
#undef GAMMAD_DECLARE

 private:
  absl::Status Start() override;
  std::optional<int> Enter(const driver_api::Place& place) const override;
  void Leave(int before) const override;
  const char* OnError(int result) const override;

  int version_ = 0;
};

}  // namespace gammad::cuda

#endif  // GAMMAD_ENGINE_CUDA_CUDA_API_H_
