#include <bit>
#include <thread>

#include "common/status_macros.h"
#include "engine/cuda/cuda_api.h"
#include "tests/support/consumer.h"

namespace gammad {
namespace {

class CudaConsumer final : public Consumer {
 public:
  CudaConsumer(const cuda::Api& api, DeviceTarget target, CUstream stream)
      : api_(api), target_(std::move(target)), stream_(stream) {}

  DeviceTarget target() const override { return target_; }

  absl::StatusOr<std::byte*> AllocatePinned(size_t bytes) override {
    void* data = nullptr;
    GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(api_, cuMemHostAlloc, &data, bytes, 0));
    return static_cast<std::byte*>(data);
  }

  absl::Status Fetch(std::span<const std::byte> from, std::byte* to) override {
    CUresult result = api_.cuMemcpyDtoHAsync(
        to, std::bit_cast<CUdeviceptr>(from.data()), from.size(), stream_);
    if (result == CUDA_SUCCESS) {
      while ((result = api_.cuStreamQuery(stream_)) == CUDA_ERROR_NOT_READY)
        std::this_thread::yield();
    }
    return api_.ToStatus("fetching a batch", result);
  }

 private:
  const cuda::Api& api_;
  DeviceTarget target_;
  CUstream stream_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Consumer>> OpenCudaConsumer(
    const std::string& uuid) {
  GAMMAD_ASSIGN_OR_RETURN(const cuda::Api* api, cuda::Api::Get());
  for (int ordinal = 0;; ++ordinal) {
    CUdevice device = 0;
    CUuuid found;
    GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(*api, cuDeviceGet, &device, ordinal));
    GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(*api, cuDeviceGetUuid, &found, device));
    if (DeviceTarget::Cuda(&found).uuid != uuid) continue;
    CUcontext context = nullptr;
    CUstream stream = nullptr;
    GAMMAD_RETURN_IF_ERROR(
        GAMMAD_CUDA(*api, cuDevicePrimaryCtxRetain, &context, device));
    GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(*api, cuCtxPushCurrent, context));
    GAMMAD_RETURN_IF_ERROR(
        GAMMAD_CUDA(*api, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING));
    return std::make_unique<CudaConsumer>(*api, DeviceTarget::Cuda(&found),
                                          stream);
  }
}

}  // namespace gammad
