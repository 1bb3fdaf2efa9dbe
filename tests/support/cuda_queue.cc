#include <bit>

#include "common/shared_library.h"
#include "common/status_macros.h"
#include "engine/cuda/cuda_api.h"
#include "tests/support/own_queue.h"

namespace gammad {
namespace {

// The context is current only during these calls, so the engine must find it.
class CudaQueue final : public OwnQueue {
 public:
  explicit CudaQueue(const cuda::Api& api) : api_(api) {
    Must(api.cuDevicePrimaryCtxRetain(&context_, 0));
    In([&] { return api.cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING); });
  }

  DeviceQueue queue() const override { return DeviceQueue::Cuda(stream_); }

  std::byte* Allocate(size_t bytes) override {
    CUdeviceptr address = 0;
    In([&] { return api_.cuMemAlloc(&address, bytes); });
    return std::bit_cast<std::byte*>(address);
  }

  void Upload(std::byte* to, std::span<const std::byte> from) override {
    In([&] {
      return api_.cuMemcpyHtoDAsync(std::bit_cast<CUdeviceptr>(to), from.data(),
                                    from.size(), stream_);
    });
  }

  std::vector<std::byte> Download(const std::byte* from,
                                  size_t bytes) override {
    std::vector<std::byte> to(bytes);
    In([&] {
      return api_.cuMemcpyDtoHAsync(to.data(), std::bit_cast<CUdeviceptr>(from),
                                    bytes, stream_);
    });
    In([&] { return api_.cuStreamSynchronize(stream_); });
    return to;
  }

  std::function<void()> Capture(const std::function<void()>& work) override {
    In([&] {
      return Find<decltype(cuStreamBeginCapture)>("cuStreamBeginCapture_v2")(
          stream_, CU_STREAM_CAPTURE_MODE_GLOBAL);
    });
    work();
    CUgraph graph = nullptr;
    In([&] {
      Find<decltype(cuStreamEndCapture)>("cuStreamEndCapture")(stream_, &graph);
      return CUDA_SUCCESS;
    });
    if (graph == nullptr) return nullptr;
    CUgraphExec executable = nullptr;
    In([&] {
      return Find<decltype(cuGraphInstantiateWithFlags)>(
          "cuGraphInstantiateWithFlags")(&executable, graph, 0);
    });
    return [this, executable] {
      In([&] {
        return Find<decltype(cuGraphLaunch)>("cuGraphLaunch")(executable,
                                                              stream_);
      });
    };
  }

 private:
  template <typename Function>
  static Function* Find(const char* name) {
    Function* function = nullptr;
    SharedLibrary::Open("libcuda.so.1")->Find(name, function).IgnoreError();
    return function;
  }

  void Must(CUresult result) const {
    if (result != CUDA_SUCCESS)
      throw absl::BadStatusOrAccess(
          api_.ToStatus("the caller's own call", result));
  }

  void In(const std::function<CUresult()>& call) {
    Must(api_.cuCtxPushCurrent(context_));
    Must(call());
    Must(api_.cuCtxPopCurrent(&context_));
  }

  const cuda::Api& api_;
  CUcontext context_ = nullptr;
  CUstream stream_ = nullptr;
};

}  // namespace

absl::StatusOr<std::unique_ptr<OwnQueue>> OpenCudaQueue() {
  GAMMAD_ASSIGN_OR_RETURN(const cuda::Api* api, cuda::Api::Get());
  return std::make_unique<CudaQueue>(*api);
}

}  // namespace gammad
