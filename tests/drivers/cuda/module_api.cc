// Modules, their functions, and launches.
#include <cuda.h>
#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernels/gpu/modules.h"
#include "tests/drivers/common/commands.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/common/registry.h"
#include "tests/drivers/cuda/context.h"
#include "tests/drivers/cuda/fatbin.h"
#include "tests/drivers/cuda/host_kernel.h"
#include "tests/drivers/cuda/stream.h"

namespace gammad::drivers::cuda {
namespace {

struct Module {
  static constexpr char kName[] = "module";

  std::shared_ptr<Context> context;
  Image image;
  bool truncate_bf16 = false;
};

struct Function {
  static constexpr char kName[] = "function";

  // A function needs no release, so it does not keep its module in use.
  CUmodule module;
  std::string name;
  const HostKernel* kernel;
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

// The library stays loaded.
const HostKernel& LoadHostKernel(const Image& image, const std::string& name) {
  void* const library =
      dlopen(absl::StrCat(GAMMAD_HOST_KERNELS, image.distribution,
                          image.native_conversions ? 1 : 0, ".so")
                 .c_str(),
             RTLD_NOW | RTLD_LOCAL);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the error per thread.
  if (library == nullptr) Misuse(dlerror());
  const HostKernels& kernels = *reinterpret_cast<decltype(&GammadHostKernels)>(
      dlsym(library, "GammadHostKernels"))();
  const auto found = kernels.find(name);
  if (found == kernels.end()) Misuse(name, " is missing from host_kernels.cc");
  return found->second;
}

Group GroupOf(const Function& function, const Module& module) {
  const std::optional<Kernel> kernel = KernelNamed(function.name);
  if (!kernel) return {256, 0};  // The example's.
  return CudaGroup(*kernel,
                   module.image.native_conversions ? Conversions::kNative
                                                   : Conversions::kSoftware,
                   module.context->device.most_shared_bytes());
}

// CUDA takes each argument's size from the kernel, so a wrong one goes unseen.
std::vector<Argument> ArgumentsOf(const Function& function, void** values) {
  std::vector<Argument> arguments;
  for (const Parameter& parameter : function.kernel->parameters) {
    const auto* bytes = static_cast<const std::byte*>(values[arguments.size()]);
    if (bytes == nullptr) {
      Misuse(function.name, " launched without argument ", arguments.size());
    }
    arguments.push_back(
        {{bytes, bytes + parameter.size}, parameter.is_pointer});
  }
  return arguments;
}

}  // namespace

extern "C" {

CUresult cuModuleLoadData(CUmodule* handle, const void* fatbin) {
  auto module = std::make_shared<Module>();
  if (const CUresult error = GetCurrent(module->context)) return error;
  const Device& device = module->context->device;
  const Faults faults = device.CurrentFaults();
  if (const CUresult error = CheckOutsideCapture(!faults.no_load_in_capture))
    return error;
  if (const CUresult error =
          ReadFatbin(fatbin, device.architecture(), module->image)) {
    return error;
  }
  if (module->image.native_conversions && faults.no_bf16) {
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  }
  module->truncate_bf16 = faults.bad_bf16;
  device.Count("module", module->image.fatbin_size);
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
  function->name = name;
  function->kernel = &LoadHostKernel(module->image, name);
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
  const Group group = GroupOf(*function, *module);
  // The kernels' launch bounds make a larger block an error.
  if (grid_x == 0 || grid_x > INT32_MAX || block_x == 0 ||
      block_x > group.threads || shared_bytes > function->shared_bytes ||
      values == nullptr) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (block_x != group.threads) Misuse("a block of ", block_x, " threads");
  if (grid_y != 1 || grid_z != 1 || block_y != 1 || block_z != 1 ||
      extra != nullptr) {
    Misuse("only plain launches of one dimension are supported");
  }
  const Grid grid = {grid_x, block_x, shared_bytes, module->truncate_bf16};
  Command command = LaunchCommand(
      stream->context().place(),
      {function->name, grid.blocks, group.samples,
       ArgumentsOf(*function, values),
       [grid, run = function->kernel->run](std::span<const Argument> bound) {
         run(grid, bound);
       }});
  command.uses.push_back(std::move(module));
  return stream->Enqueue(std::move(command));
}

}  // extern "C"
}  // namespace gammad::drivers::cuda
