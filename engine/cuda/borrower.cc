// The engine in a caller's CUDA context.

#include <cuda.h>

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "engine/cuda/cuda_context.h"
#include "engine/cuda/discovery.h"
#include "engine/driver_api/borrowed_context.h"

namespace gammad {
namespace cuda {
namespace {

// It is retained for good, as CUDA's runtime does.
absl::StatusOr<void*> PrimaryContext(const Api& api, int device) {
  static auto* const mutex = new absl::Mutex;
  static auto* const retained = new std::map<int, void*>;
  const absl::MutexLock lock(mutex);
  void*& context = (*retained)[device];
  if (context != nullptr) return context;
  GAMMAD_RETURN_IF_ERROR(api.CheckDevice(device));
  GAMMAD_RETURN_IF_ERROR(api.retain_context(&context, device));
  return context;
}

// It never asks the stream for its device, which would spoil a capture.
absl::StatusOr<void*> ContextOf(const Api& api, const DeviceQueue& queue) {
  void* context = nullptr;
  if (!driver_api::IsDefaultStream(queue.handle)) {
    GAMMAD_RETURN_IF_ERROR(api.stream_context(queue.handle, &context));
    return context;
  }
  GAMMAD_RETURN_IF_ERROR(api.current_context(&context));
  int current = 0;
  if (context != nullptr && api.current_device(&current).ok() &&
      (queue.number < 0 || queue.number == current))
    return context;
  return PrimaryContext(api, std::max(queue.number, 0));
}

class BorrowedContext final : public driver_api::BorrowedContext {
 public:
  BorrowedContext(const Api& api, const driver_api::Place& place)
      : driver_api::BorrowedContext(
            Describe(api, place.device),
            std::make_shared<Context>(api, place,
                                      std::make_shared<BinaryCache>())),
        cuda_(api) {}

 private:
  Whereabouts Locate(const void* address) const override {
    const auto ask = cuda_.pointer_attribute.plain;
    CUdeviceptr mapped = 0;
    if (ask(&mapped, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address) == 0)
      return Whereabouts::kMapped;
    CUmemorytype type = CU_MEMORYTYPE_HOST;
    ask(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
    return type == CU_MEMORYTYPE_DEVICE ? Whereabouts::kAnotherGpu
                                        : Whereabouts::kHost;
  }

  const Api& cuda_;
};

// A handle may be used again after a reset of the device, but an id never is.
absl::StatusOr<ContextKey> Identify(const DeviceQueue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(const Api* api, Api::Get());
  GAMMAD_ASSIGN_OR_RETURN(void* const context, ContextOf(*api, queue));
  uint64_t id = 0;
  GAMMAD_RETURN_IF_ERROR(api->context_id(context, &id));
  return ContextKey(id, 0);
}

absl::StatusOr<std::unique_ptr<Borrowed>> Borrow(const DeviceQueue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(const Api* api, Api::Get());
  GAMMAD_ASSIGN_OR_RETURN(void* const context, ContextOf(*api, queue));
  driver_api::Place place = {.context = {context, [](void*) {}}};
  const Api::Current current(*api, place);
  GAMMAD_RETURN_IF_ERROR(api->current_device(&place.device));
  return std::make_unique<BorrowedContext>(*api, place);
}

}  // namespace
}  // namespace cuda

Borrower CudaBorrower() { return {cuda::Identify, cuda::Borrow}; }

}  // namespace gammad
