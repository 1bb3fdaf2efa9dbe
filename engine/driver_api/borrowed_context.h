#ifndef GAMMAD_ENGINE_DRIVER_API_BORROWED_CONTEXT_H_
#define GAMMAD_ENGINE_DRIVER_API_BORROWED_CONTEXT_H_

#include <memory>
#include <utility>

#include "engine/driver_api/context.h"
#include "engine/in_process/borrowed.h"

namespace gammad::driver_api {

// The engine in a caller's place. A vendor says where an address leads.
class BorrowedContext : public Borrowed {
 public:
  BorrowedContext(DeviceInfo info, const std::shared_ptr<Context>& context)
      : Borrowed(std::move(info), context), own_(*context), api_(own_.api()) {}

  bool CanReach(void* queue, const void* address) override {
    const auto current = own_.MakeCurrent();
    const Whereabouts found = Locate(address);
    // Memory that a graph allocates does not exist until the graph runs.
    if (found == Whereabouts::kMapped || IsCapturing(queue)) return true;
    return found == Whereabouts::kHost &&
           api_.Attribute(api_.dialect().pageable_memory_access, own_.device())
                   .value_or(0) != 0;
  }

  bool IsRecording(void* queue) override {
    const auto current = own_.MakeCurrent();
    return IsCapturing(queue);
  }

  absl::Status Await(void* queue) override {
    const auto current = own_.MakeCurrent();
    return api_.await_stream(queue);
  }

  std::shared_ptr<void> StepOutOfCapture() override {
    int mode = kRelaxedCapture;
    const auto current = own_.MakeCurrent();
    if (!api_.exchange_capture_mode(&mode).ok()) return nullptr;
    return {nullptr, [this, mode](void*) mutable {
              const auto again = own_.MakeCurrent();
              api_.exchange_capture_mode(&mode).IgnoreError();
            }};
  }

 protected:
  enum class Whereabouts {
    kMapped,  // For this device, at that same address.
    kAnotherGpu,
    kHost,
  };

  int device() const { return own_.device(); }

 private:
  // The place is current.
  virtual Whereabouts Locate(const void* address) const = 0;

  bool IsCapturing(void* queue) const {
    int status = 0;
    api_.capture_status(queue, &status).IgnoreError();
    return status != 0;
  }

  const Context& own_;
  const Api& api_;
};

}  // namespace gammad::driver_api

#endif  // GAMMAD_ENGINE_DRIVER_API_BORROWED_CONTEXT_H_
