// The CommandStream that Context::NewStream gives.
#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "common/status_macros.h"
#include "engine/cuda/cuda_context.h"
#include "engine/gpu/command_stream.h"

namespace gammad::cuda {
namespace {

class CudaStream final : public CommandStream {
 public:
  CudaStream(std::shared_ptr<Context> context, Conversions conversions)
      : context_(std::move(context)),
        api_(context_->api()),
        conversions_(conversions) {}

  ~CudaStream() override {
    const Context::Current current(*context_);
    if (stream_ != nullptr) api_.cuStreamDestroy(stream_);
  }

  absl::Status Open() {
    const Context::Current current(*context_);
    return GAMMAD_CUDA(api_, cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING);
  }

  absl::StatusOr<Grid> Load(KernelId id) override {
    Function& function = functions_[id.index()];
    if (function.handle == nullptr) {
      GAMMAD_ASSIGN_OR_RETURN(function, Find(id));
    }
    return function.grid;
  }

  absl::Status Launch(const CallersQueue& on, KernelId id, uint32_t groups,
                      std::span<const KernelArgument> arguments) override {
    absl::InlinedVector<void*, 10> pointers;
    for (const KernelArgument& argument : arguments) {
      pointers.push_back(const_cast<void*>(argument.data));
    }
    const Context::Current current(*context_);
    const auto& [handle, grid] = functions_[id.index()];
    return GAMMAD_CUDA(api_, cuLaunchKernel, handle, groups, 1, 1,
                       grid.group.threads, 1, 1, grid.group.local_bytes,
                       static_cast<CUstream>(on.value_or(stream_)),
                       pointers.data(), nullptr);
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
    CUfunction handle;
    Grid grid;
  };

  absl::StatusOr<Function> Find(KernelId id) const {
    GAMMAD_ASSIGN_OR_RETURN(CUmodule module,
                            context_->GetModule(ModuleOf(id), conversions_));
    GAMMAD_ASSIGN_OR_RETURN(
        const int multiprocessors,
        context_->Attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
    GAMMAD_ASSIGN_OR_RETURN(
        const int most_local_bytes,
        context_->Attribute(
            CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
    const Group group = CudaGroup(id.kernel, conversions_, most_local_bytes);
    const Context::Current current(*context_);
    CUfunction handle = nullptr;
    GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(api_, cuModuleGetFunction, &handle,
                                       module, NameOf(id.kernel)));
    // A kernel has to ask for more than 48 KiB.
    GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(
        api_, cuFuncSetAttribute, handle,
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, group.local_bytes));
    int fit = 0;
    GAMMAD_RETURN_IF_ERROR(
        GAMMAD_CUDA(api_, cuOccupancyMaxActiveBlocksPerMultiprocessor, &fit,
                    handle, group.threads, group.local_bytes));
    // If none fits, the launch says why.
    const uint32_t each =
        std::clamp<uint32_t>(fit, 1, group.per_multiprocessor);
    return Function{handle, {group, each * multiprocessors}};
  }

  std::shared_ptr<Context> context_;
  const Api& api_;
  const Conversions conversions_;
  std::array<Function, KernelId::kCount> functions_{};
  CUstream stream_ = nullptr;
};

}  // namespace

absl::StatusOr<std::unique_ptr<CommandStream>> Context::NewStream(
    Conversions conversions) {
  auto stream = std::make_unique<CudaStream>(shared_from_this(), conversions);
  GAMMAD_RETURN_IF_ERROR(stream->Open());
  return stream;
}

}  // namespace gammad::cuda
