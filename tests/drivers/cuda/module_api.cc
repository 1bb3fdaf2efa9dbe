// Modules, their functions, and launches.
#include <cuda.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/synchronization/mutex.h"
#include "kernels/gpu/modules.h"
#include "tests/drivers/common/commands.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/common/registry.h"
#include "tests/drivers/cuda/context.h"
#include "tests/drivers/cuda/fatbin.h"
#include "tests/drivers/cuda/ptx/decode.h"
#include "tests/drivers/cuda/ptx/run.h"
#include "tests/drivers/cuda/stream.h"

namespace gammad::drivers::cuda {
namespace {

struct Module {
  static constexpr char kName[] = "module";

  std::shared_ptr<Context> context;
  Image image;
};

struct Function {
  static constexpr char kName[] = "function";

  // A function needs no release, so it does not keep its module in use.
  CUmodule module;
  const ptx::Program* program;
  // The most that a launch may ask for.
  std::atomic<uint32_t> shared_bytes = 48 << 10;
};

using Modules = Registry<CUmodule, const Module>;
using Functions = Registry<CUfunction, Function>;

// Fails as GetCurrent does, or if the module is of another context.
CUresult GetModule(CUmodule handle, std::shared_ptr<const Module>& module) {
  std::shared_ptr<Context> context;
  if (const CUresult error = GetCurrent(context)) return error;
  module = Modules::Instance().Get(handle);
  return module->context == context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

// Each kernel is decoded once in a process, and never destroyed.
const ptx::Program& ProgramOf(const Image& image, const std::string& name) {
  struct Programs {
    absl::Mutex mutex;
    std::vector<std::unique_ptr<const ptx::Program>> all ABSL_GUARDED_BY(mutex);
  };
  static auto* const programs = new Programs;
  const absl::MutexLock lock(&programs->mutex);
  for (const auto& program : programs->all) {
    if (program->name == name && program->ptx == image.ptx) return *program;
  }
  return *programs->all.emplace_back(ptx::Decode(image.ptx, name));
}

// Nothing, for a kernel that is not one of the shipped ones.
std::optional<Group> GroupOf(const Function& function, const Module& module) {
  const std::optional<Kernel> kernel = KernelNamed(function.program->name);
  if (!kernel) return std::nullopt;
  return CudaGroup(*kernel,
                   module.image.native_conversions ? Conversions::kNative
                                                   : Conversions::kSoftware,
                   module.context->device.most_shared_bytes());
}

}  // namespace

extern "C" {

CUresult cuModuleLoadData(CUmodule* handle, const void* data) {
  auto module = std::make_shared<Module>();
  if (const CUresult error = GetCurrent(module->context)) return error;
  const Device& device = module->context->device;
  const Faults faults = device.CurrentFaults();
  if (const CUresult error = CheckOutsideCapture(!faults.no_load_in_capture))
    return error;
  int version = 0;
  cuDriverGetVersion(&version);
  if (version < CUDA_VERSION &&
      !absl::StartsWith(static_cast<const char*>(data), ".version 8.0\n"))
    return CUDA_ERROR_INVALID_IMAGE;
  if (const CUresult error =
          ReadImage(data, device.architecture(), module->image)) {
    return error;
  }
  if (module->image.native_conversions && faults.no_bf16) {
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  }
  if (faults.bad_bf16)
    absl::StrReplaceAll({{"cvt.rn.bf16", "cvt.rz.bf16"}}, &module->image.ptx);
  device.Count("module", module->image.size);
  *handle = Modules::Instance().Add(std::move(module));
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule handle) {
  std::shared_ptr<Context> context;
  if (const CUresult error = GetCurrentToRelease(context)) return error;
  if (Modules::Instance().Get(handle)->context != context) {
    Misuse("module of another context");
  }
  Modules::Instance().Destroy(handle);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* handle, CUmodule module_handle,
                             const char* name) {
  std::shared_ptr<const Module> module;
  if (const CUresult error = GetModule(module_handle, module)) return error;
  if (!module->image.HasKernel(name)) return CUDA_ERROR_NOT_FOUND;
  auto function = std::make_shared<Function>();
  function->module = module_handle;
  function->program = &ProgramOf(module->image, name);
  *handle = Functions::Instance().Add(std::move(function));
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute,
                            int value) {
  const auto function = Functions::Instance().Get(handle);
  std::shared_ptr<const Module> module;
  if (const CUresult error = GetModule(function->module, module)) return error;
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
    Misuse("function attribute ", attribute, " is not supported");
  if (value < 0 ||
      std::cmp_greater(value, module->context->device.most_shared_bytes()))
    return CUDA_ERROR_INVALID_VALUE;
  function->shared_bytes = value;
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks,
                                                     CUfunction handle,
                                                     int threads,
                                                     size_t shared_bytes) {
  const auto function = Functions::Instance().Get(handle);
  std::shared_ptr<const Module> module;
  if (const CUresult error = GetModule(function->module, module)) return error;
  if (threads <= 0) return CUDA_ERROR_INVALID_VALUE;
  // The driver keeps 1 KiB for each block.
  const size_t fit = (module->context->device.most_shared_bytes() + 1024) /
                     (shared_bytes + 1024);
  *blocks = shared_bytes > function->shared_bytes
                ? 0
                : std::min(2048 / threads, static_cast<int>(fit));
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction handle, unsigned int grid_x,
                        unsigned int grid_y, unsigned int grid_z,
                        unsigned int block_x, unsigned int block_y,
                        unsigned int block_z, unsigned int shared_bytes,
                        CUstream stream_handle, void** values, void** extra) {
  std::shared_ptr<Stream> stream;
  if (const CUresult error = GetStream(stream_handle, stream)) return error;
  const auto function = Functions::Instance().Get(handle);
  std::shared_ptr<const Module> module;
  if (const CUresult error = GetModule(function->module, module)) return error;
  const ptx::Program& program = *function->program;
  if (grid_x == 0 || grid_x > INT32_MAX || block_x == 0 ||
      block_x > program.most_threads || shared_bytes > function->shared_bytes ||
      values == nullptr) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  const std::optional<Group> group = GroupOf(*function, *module);
  if (group && block_x != group->threads)
    Misuse("a block of ", block_x, " threads");
  if (grid_y != 1 || grid_z != 1 || block_y != 1 || block_z != 1 ||
      extra != nullptr) {
    Misuse("only plain launches of one dimension are supported");
  }
  const ptx::Grid grid = {grid_x, block_x, shared_bytes};
  Command command =
      LaunchCommand(stream->context().place(),
                    {program.name, grid.blocks, group ? group->samples : 0,
                     ArgumentsOf(program.name, program.parameters, values),
                     [grid, &program](std::span<const Argument> bound) {
                       ptx::Run(program, grid, bound);
                     }});
  command.uses.push_back(std::move(module));
  return stream->Enqueue(std::move(command));
}

}  // extern "C"
}  // namespace gammad::drivers::cuda
