// The engine in a caller's CUDA context.

#include <bit>
#include <map>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "engine/cuda/cuda_context.h"
#include "engine/cuda/discovery.h"
#include "engine/gpu/gpu_device.h"
#include "engine/in_process/borrowed.h"

namespace gammad {
namespace cuda {
namespace {

// It is retained for good, as CUDA's runtime does.
absl::StatusOr<CUcontext> PrimaryContext(const Api& api, int ordinal) {
  static auto* const mutex = new absl::Mutex;
  static auto* const retained = new std::map<int, CUcontext>;
  const absl::MutexLock lock(mutex);
  CUcontext& context = (*retained)[ordinal];
  if (context != nullptr) return context;
  CUdevice device = 0;
  if (api.cuDeviceGet(&device, ordinal) != CUDA_SUCCESS)
    return absl::InvalidArgumentError(
        absl::StrCat("there is no device cuda:", ordinal));
  GAMMAD_RETURN_IF_ERROR(
      GAMMAD_CUDA(api, cuDevicePrimaryCtxRetain, &context, device));
  return context;
}

// It never asks the stream for its device, which would spoil a capture.
absl::StatusOr<CUcontext> ContextOf(const Api& api, const DeviceQueue& queue) {
  auto* const stream = static_cast<CUstream>(queue.handle);
  CUcontext context = nullptr;
  if (stream != nullptr && stream != CU_STREAM_LEGACY &&
      stream != CU_STREAM_PER_THREAD) {
    GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(api, cuStreamGetCtx, stream, &context));
    return context;
  }
  GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(api, cuCtxGetCurrent, &context));
  CUdevice current = 0;
  if (context != nullptr && api.cuCtxGetDevice(&current) == CUDA_SUCCESS &&
      (queue.number < 0 || queue.number == current))
    return context;
  return PrimaryContext(api, std::max(queue.number, 0));
}

class BorrowedContext final : public Borrowed {
 public:
  BorrowedContext(DeviceInfo info, const std::shared_ptr<Context>& context)
      : Borrowed(std::move(info), context), own_(*context), api_(own_.api()) {}

  bool CanReach(void* queue, const void* address) override {
    const Context::Current current(own_);
    CUdeviceptr mapped = 0;
    if (api_.cuPointerGetAttribute(&mapped, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                   std::bit_cast<CUdeviceptr>(address)) ==
        CUDA_SUCCESS)
      return true;
    // Memory that a graph allocates does not exist until the graph runs.
    if (IsCapturing(queue)) return true;
    // What is left is the memory of a GPU that is no peer, or the host's.
    CUmemorytype type = CU_MEMORYTYPE_HOST;
    api_.cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                               std::bit_cast<CUdeviceptr>(address));
    return type != CU_MEMORYTYPE_DEVICE &&
           own_.Attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS)
                   .value_or(0) != 0;
  }

  bool IsRecording(void* queue) override {
    const Context::Current current(own_);
    return IsCapturing(queue);
  }

  absl::Status Await(void* queue) override {
    const Context::Current current(own_);
    return GAMMAD_CUDA(api_, cuStreamSynchronize, static_cast<CUstream>(queue));
  }

  std::shared_ptr<void> StepOutOfCapture() override {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    const Context::Current current(own_);
    if (api_.cuThreadExchangeStreamCaptureMode(&mode) != CUDA_SUCCESS)
      return nullptr;
    return {nullptr, [this, mode](void*) mutable {
              const Context::Current again(own_);
              api_.cuThreadExchangeStreamCaptureMode(&mode);
            }};
  }

 private:
  bool IsCapturing(void* queue) const {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    api_.cuStreamIsCapturing(static_cast<CUstream>(queue), &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  const Context& own_;
  const Api& api_;
};

// A handle may be used again after a reset of the device, but an id never is.
absl::StatusOr<ContextKey> Identify(const DeviceQueue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(const Api* api, Api::Get());
  GAMMAD_ASSIGN_OR_RETURN(CUcontext context, ContextOf(*api, queue));
  unsigned long long id = 0;  // NOLINT(google-runtime-int)
  GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(*api, cuCtxGetId, context, &id));
  return ContextKey(id, 0);
}

absl::StatusOr<std::unique_ptr<Borrowed>> Borrow(const DeviceQueue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(const Api* api, Api::Get());
  GAMMAD_ASSIGN_OR_RETURN(CUcontext handle, ContextOf(*api, queue));
  GAMMAD_ASSIGN_OR_RETURN(const auto context, Context::Borrow(*api, handle));
  DeviceInfo info = GpuInfo("cuda", context->device());
  CUdevice same = 0;
  GAMMAD_RETURN_IF_ERROR(Describe(*api, context->device(), same, info));
  return std::make_unique<BorrowedContext>(std::move(info), context);
}

}  // namespace
}  // namespace cuda

Borrower CudaBorrower() { return {cuda::Identify, cuda::Borrow}; }

}  // namespace gammad
