// Modules, their functions, and launches.
#include <algorithm>
#include <memory>
#include <string>

#include "kernels/gpu/modules.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/common/registry.h"
#include "tests/drivers/cuda/stream.h"
#include "tests/drivers/hip/call.h"
#include "tests/drivers/hip/cdna/code_object.h"
#include "tests/drivers/hip/cdna/run.h"

namespace gammad::drivers::hip {
namespace {

struct Module {
  static constexpr char kName[] = "module";

  std::shared_ptr<cuda::Context> context;
  const char* callers_image;
  const cdna::CodeObject* code;
};

struct Function {
  static constexpr char kName[] = "function";

  CUmodule module;
  const cdna::Program* program;
};

using Modules = Registry<CUmodule, const Module>;
using Functions = Registry<CUfunction, const Function>;

// HIP aborts if the module is of another device. It makes no copy of the image.
std::shared_ptr<const Module> GetModule(CUmodule handle) {
  auto module = Modules::Instance().Get(handle);
  if (cuda::OrdinalOf(module->context->device) != ThreadsDevice())
    Misuse("module of another device");
  if (!module->code->image().starts_with(
          std::string_view(module->callers_image, 64)))
    Misuse("a module's image was freed or changed");
  return module;
}

CUresult Load(CUmodule& handle, const char* image) {
  auto module = std::make_shared<Module>();
  if (const CUresult error = cuda::GetCurrent(module->context)) return error;
  const cuda::Device& device = module->context->device;
  if (const CUresult error =
          cuda::CheckOutsideCapture(!device.CurrentFaults().no_load_in_capture))
    return error;
  module->callers_image = image;
  module->code = cdna::CodeObject::At(image);
  if (module->code == nullptr) return CUDA_ERROR_INVALID_IMAGE;
  if (module->code->architecture() != ArchitectureOf(device))
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  device.Count("module", module->code->image().size());
  handle = Modules::Instance().Add(std::move(module));
  return CUDA_SUCCESS;
}

CUresult Launch(const Function& function, uint32_t groups, uint32_t threads,
                CUstream handle, void** values) {
  std::shared_ptr<cuda::Stream> stream;
  if (const CUresult error = cuda::GetStream(handle, stream)) return error;
  const cdna::Program& program = *function.program;
  if (groups == 0 || uint64_t{groups} * threads > UINT32_MAX ||
      values == nullptr)
    return CUDA_ERROR_INVALID_VALUE;
  // The compiler has taken it for the least size too.
  if (threads != program.threads) Misuse("a group of ", threads, " threads");
  const std::optional<Kernel> shipped = KernelNamed(program.name);
  Command command = LaunchCommand(
      stream->context().place(),
      {program.name, groups, shipped ? HipGroup(*shipped).samples : 0,
       ArgumentsOf(program.name, program.parameters, values),
       [groups, &program](std::span<const Argument> bound) {
         cdna::Run(program, groups, bound);
       }});
  command.uses.push_back(GetModule(function.module));
  return stream->Enqueue(std::move(command));
}

}  // namespace

extern "C" {

CUresult hipModuleLoadData(CUmodule* handle, const char* image) {
  return Call([&] { return Load(*handle, image); });
}

CUresult hipModuleUnload(CUmodule handle) {
  return Call([&] {
    std::shared_ptr<cuda::Context> context;
    if (const CUresult error = cuda::GetCurrentToRelease(context)) return error;
    GetModule(handle);
    Modules::Instance().Destroy(handle);
    return CUDA_SUCCESS;
  });
}

CUresult hipModuleGetFunction(CUfunction* handle, CUmodule module,
                              const char* name) {
  return Call([&] {
    const cdna::Program* const program = GetModule(module)->code->Find(name);
    if (program == nullptr) return CUDA_ERROR_NOT_FOUND;
    *handle = Functions::Instance().Add(
        std::make_shared<Function>(Function{module, program}));
    return CUDA_SUCCESS;
  });
}

CUresult hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
    int* groups, CUfunction handle, int threads, size_t more_local_bytes) {
  return Call([&] {
    if (threads <= 0) return CUDA_ERROR_INVALID_VALUE;
    const auto function = Functions::Instance().Get(handle);
    GetModule(function->module);
    const cdna::Program& program = *function->program;
    // Four SIMDs hold up to eight waves each, and share 64 KiB.
    const size_t waves =
        4 * std::min<size_t>(8, 512 / program.vector_registers);
    *groups = static_cast<int>(std::min(
        waves / ((threads + cdna::kLanes - 1) / cdna::kLanes),
        (size_t{64} << 10) /
            std::max<size_t>(program.local_bytes + more_local_bytes, 1)));
    return CUDA_SUCCESS;
  });
}

CUresult hipModuleLaunchKernel(CUfunction handle, unsigned grid_x,
                               unsigned grid_y, unsigned grid_z,
                               unsigned block_x, unsigned block_y,
                               unsigned block_z, unsigned more_local_bytes,
                               CUstream stream, void** values, void** extra) {
  if (grid_y != 1 || grid_z != 1 || block_y != 1 || block_z != 1 ||
      more_local_bytes != 0 || extra != nullptr)
    Misuse("only plain launches of one dimension are supported");
  return Call([&] {
    return Launch(*Functions::Instance().Get(handle), grid_x, block_x, stream,
                  values);
  });
}

}  // extern "C"
}  // namespace gammad::drivers::hip
