// The engine on a caller's HIP stream.

#include "common/status_macros.h"
#include "engine/driver_api/borrowed_context.h"
#include "engine/hip/discovery.h"
#include "engine/hip/hip_context.h"

namespace gammad {
namespace hip {
namespace {

absl::StatusOr<int> DeviceOf(const Api& api, const DeviceQueue& queue) {
  int device = queue.number;
  if (!driver_api::IsDefaultStream(queue.handle)) {
    device = api.stream_device.plain(queue.handle);
    if (device < 0)
      return absl::InvalidArgumentError(
          "the queue is not a stream that HIP knows");
  } else if (device < 0) {
    GAMMAD_RETURN_IF_ERROR(api.current_device(&device));
  } else {
    GAMMAD_RETURN_IF_ERROR(api.CheckDevice(device));
  }
  return device;
}

class BorrowedDevice final : public driver_api::BorrowedContext {
 public:
  BorrowedDevice(const Api& api, int device)
      : BorrowedContext(
            Describe(api, device),
            std::make_shared<Context>(api, driver_api::Place{device})),
        hip_(api) {}

 private:
  // HIP does not say whether access to a peer is on. And a GPU may have
  // registered host memory at another address than the host's.
  Whereabouts Locate(const void* address) const override {
    PointerAttributes found{};
    hip_.pointer_attributes(&found, address).IgnoreError();
    if (found.type == PointerAttributes::kDeviceMemory)
      return found.device == device() ? Whereabouts::kMapped
                                      : Whereabouts::kAnotherGpu;
    return found.type != PointerAttributes::kUnregistered &&
                   found.device_address == address
               ? Whereabouts::kMapped
               : Whereabouts::kHost;
  }

  const Api& hip_;
};

absl::StatusOr<ContextKey> Identify(const DeviceQueue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(const Api* api, Api::Get());
  GAMMAD_ASSIGN_OR_RETURN(const int device, DeviceOf(*api, queue));
  return ContextKey(device, 0);
}

absl::StatusOr<std::unique_ptr<Borrowed>> Borrow(const DeviceQueue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(const Api* api, Api::Get());
  GAMMAD_ASSIGN_OR_RETURN(const int device, DeviceOf(*api, queue));
  return std::make_unique<BorrowedDevice>(*api, device);
}

}  // namespace
}  // namespace hip

Borrower HipBorrower() { return {hip::Identify, hip::Borrow}; }

}  // namespace gammad
