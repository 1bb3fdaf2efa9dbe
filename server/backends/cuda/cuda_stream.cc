#include "server/backends/cuda/cuda_stream.h"

#include <array>
#include <bit>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "common/status_macros.h"
#include "kernels/gpu/geometry.h"

namespace gammad::cuda {
namespace {

class CudaStream final : public Stream {
 public:
  explicit CudaStream(std::shared_ptr<Context> context)
      : context_(std::move(context)), api_(context_->api()) {}

  ~CudaStream() override {
    const Context::Current current(*context_);
    if (stream_ != nullptr) api_.cuStreamDestroy(stream_);
  }

  absl::Status Open(CUmodule module) {
    const Context::Current current(*context_);
    int multiprocessors = 0;
    GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(
        api_, cuDeviceGetAttribute, &multiprocessors,
        CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, context_->device()));
    for (size_t i = 0; i < kernels_.size(); ++i) {
      GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(api_, cuModuleGetFunction,
                                         &kernels_[i].function, module,
                                         kKernelNames[i]));
      int each = 0;
      GAMMAD_RETURN_IF_ERROR(
          GAMMAD_CUDA(api_, cuOccupancyMaxActiveBlocksPerMultiprocessor, &each,
                      kernels_[i].function, kGroupSize, 0));
      kernels_[i].resident_groups = each * multiprocessors;
    }
    return GAMMAD_CUDA(api_, cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING);
  }

  uint32_t ResidentGroups(Kernel kernel) const override {
    return kernels_[static_cast<size_t>(kernel)].resident_groups;
  }

  absl::Status Launch(Kernel kernel, uint32_t groups,
                      std::span<const KernelArgument> arguments) override {
    absl::InlinedVector<void*, 8> pointers;
    for (const KernelArgument& argument : arguments) {
      pointers.push_back(const_cast<void*>(argument.data));
    }
    const Context::Current current(*context_);
    return GAMMAD_CUDA(
        api_, cuLaunchKernel, kernels_[static_cast<size_t>(kernel)].function,
        groups, 1, 1, kGroupSize, 1, 1, 0, stream_, pointers.data(), nullptr);
  }

  absl::Status CopyToHost(void* to, const void* from, size_t bytes) override {
    const Context::Current current(*context_);
    return GAMMAD_CUDA(api_, cuMemcpyDtoHAsync, to,
                       std::bit_cast<CUdeviceptr>(from), bytes, stream_);
  }

  absl::Status CopyToDevice(void* to, const void* from, size_t bytes) override {
    const Context::Current current(*context_);
    return GAMMAD_CUDA(api_, cuMemcpyHtoDAsync, std::bit_cast<CUdeviceptr>(to),
                       from, bytes, stream_);
  }

  absl::Status Zero(void* to, size_t bytes) override {
    const Context::Current current(*context_);
    return GAMMAD_CUDA(api_, cuMemsetD8Async, std::bit_cast<CUdeviceptr>(to), 0,
                       bytes, stream_);
  }

  absl::StatusOr<bool> Finished() override {
    const Context::Current current(*context_);
    const CUresult result = api_.cuStreamQuery(stream_);
    if (result == CUDA_ERROR_NOT_READY) return false;
    GAMMAD_RETURN_IF_ERROR(api_.ToStatus("cuStreamQuery", result));
    return true;
  }

 private:
  struct Function {
    CUfunction function;
    uint32_t resident_groups;
  };

  std::shared_ptr<Context> context_;
  const Api& api_;
  std::array<Function, kKernelNames.size()> kernels_{};
  CUstream stream_ = nullptr;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Stream>> OpenStream(
    std::shared_ptr<Context> context, CUmodule module) {
  auto stream = std::make_unique<CudaStream>(std::move(context));
  GAMMAD_RETURN_IF_ERROR(stream->Open(module));
  return stream;
}

}  // namespace gammad::cuda
