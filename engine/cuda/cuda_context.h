#ifndef GAMMAD_ENGINE_CUDA_CUDA_CONTEXT_H_
#define GAMMAD_ENGINE_CUDA_CUDA_CONTEXT_H_

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "engine/cuda/cuda_api.h"
#include "engine/gpu/gpu_context.h"

namespace gammad::cuda {

// A device's primary context, or a caller's, and the modules loaded in it.
class Context final : public GpuContext,
                      public std::enable_shared_from_this<Context> {
 public:
  static absl::StatusOr<std::shared_ptr<GpuContext>> Retain(
      const Api& api, CUdevice device, std::shared_ptr<BinaryCache> binaries);
  static absl::StatusOr<std::shared_ptr<Context>> Borrow(const Api& api,
                                                         CUcontext context);
  Context(const Api& api, CUdevice device, CUcontext context, bool retained,
          std::shared_ptr<BinaryCache> binaries)
      : api_(api),
        device_(device),
        context_(context),
        retained_(retained),
        binaries_(std::move(binaries)) {}
  ~Context() override;

  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  // Makes the context the calling thread's while it lives. If that fails, so do
  // the calls that follow.
  class Current {
   public:
    explicit Current(const Context& context)
        : api_(context.api_),
          pushed_(api_.cuCtxPushCurrent(context.context_) == CUDA_SUCCESS) {}
    ~Current() {
      CUcontext popped = nullptr;
      if (pushed_) api_.cuCtxPopCurrent(&popped);
    }

    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

   private:
    const Api& api_;
    bool pushed_;
  };

  const Api& api() const { return api_; }
  CUdevice device() const { return device_; }
  absl::StatusOr<int> Attribute(CUdevice_attribute attribute) const;

  // Loads it the first time.
  absl::StatusOr<CUmodule> GetModule(Module module, Conversions conversions);

  absl::StatusOr<Buffer> Allocate(Memory memory, size_t bytes) override;
  absl::StatusOr<SharedBuffer> AllocateShared(size_t bytes) override;
  Buffer Pin(Buffer memory, size_t bytes) override;
  absl::StatusOr<std::unique_ptr<CommandStream>> NewStream(
      Conversions conversions) override;

 private:
  const Api& api_;
  const CUdevice device_;
  CUctx_st* const context_;
  const bool retained_;
  const std::shared_ptr<BinaryCache> binaries_;
  absl::Mutex mutex_;
  std::map<std::string, CUmodule> modules_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gammad::cuda

#endif  // GAMMAD_ENGINE_CUDA_CUDA_CONTEXT_H_
