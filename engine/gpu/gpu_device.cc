#include "engine/gpu/gpu_device.h"

#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "common/status_macros.h"
#include "engine/gpu/gpu_queue.h"

namespace gammad {
namespace {

class GpuDevice final : public Device {
 public:
  GpuDevice(DeviceInfo info, GpuContextFactory create_context,
            absl::Duration hang_timeout)
      : info_(std::move(info)),
        create_context_(std::move(create_context)),
        shared_{hang_timeout, {}, {}, {}} {}

  const DeviceInfo& info() const override { return info_; }

  absl::StatusOr<Buffer> Allocate(Memory memory, size_t bytes) override {
    GAMMAD_ASSIGN_OR_RETURN(const auto context, GetContext());
    return context->Allocate(memory, bytes);
  }

  absl::StatusOr<std::unique_ptr<Queue>> NewQueue(
      Conversions conversions) override {
    GAMMAD_ASSIGN_OR_RETURN(const auto context, GetContext());
    GAMMAD_ASSIGN_OR_RETURN(auto resources,
                            QueueResources::Create(context, conversions));
    return NewGpuQueue(std::move(resources), shared_);
  }

  Buffer Pin(Buffer memory, size_t bytes) override {
    const auto context = GetContext();
    return context.ok() ? (*context)->Pin(std::move(memory), bytes) : memory;
  }

  absl::Status Reset() override {
    if (!shared_.hung.Sweep())
      return absl::DeadlineExceededError("the device hung, and still does");
    const absl::MutexLock lock(&mutex_);
    context_.reset();
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<std::shared_ptr<GpuContext>> GetContext() {
    const absl::MutexLock lock(&mutex_);
    if (context_ == nullptr) {
      GAMMAD_ASSIGN_OR_RETURN(context_, create_context_());
    }
    return context_;
  }

  const DeviceInfo info_;
  const GpuContextFactory create_context_;
  SharedByQueues shared_;
  absl::Mutex mutex_;
  std::shared_ptr<GpuContext> context_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

DeviceInfo GpuInfo(absl::string_view backend, size_t index) {
  DeviceInfo info;
  info.id = absl::StrCat(backend, ":", index);
  info.backend = std::string(backend);
  info.conversions = {Conversions::kNative, Conversions::kSoftware};
  // While one queue copies or waits for its thread, the other computes.
  info.queues = 2;
  return info;
}

std::unique_ptr<Device> NewGpuDevice(DeviceInfo info,
                                     GpuContextFactory create_context,
                                     const BackendOptions& options) {
  return std::make_unique<GpuDevice>(std::move(info), std::move(create_context),
                                     options.hang_timeout);
}

}  // namespace gammad
