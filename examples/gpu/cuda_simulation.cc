// The simulation of clocks.h on the first NVIDIA GPU. With the runtime API it
// is the same: cudaSetDevice makes the context current, and cudaDeviceProp has
// the UUID.

#include <cuda.h>

#include <array>
#include <cstdlib>
#include <vector>

#include "examples/gpu/clocks.h"

namespace gammad {
std::span<const uint8_t>
AdvanceFatbin();  // advance.cu, which the build embeds.
}

namespace {

void Check(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  std::cerr << "CUDA error " << result << "\n";
  std::_Exit(1);
}

}  // namespace

int main() {
  CUdevice device = 0;
  CUuuid uuid;
  CUcontext context = nullptr;
  Check(cuInit(0));
  Check(cuDeviceGet(&device, 0));
  Check(cuDeviceGetUuid(&uuid, device));
  Check(cuDevicePrimaryCtxRetain(&context, device));
  Check(cuCtxSetCurrent(context));

  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  CUstream stream = nullptr;
  CUdeviceptr on_device = 0;
  std::vector<double> result(clocks::kParticles);
  const size_t bytes = result.size() * sizeof(double);
  Check(cuModuleLoadData(&module, gammad::AdvanceFatbin().data()));
  Check(cuModuleGetFunction(&kernel, module, "advance_clocks"));
  Check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  Check(cuMemAlloc(&on_device, bytes));
  Check(cuMemsetD8Async(on_device, 0, bytes, stream));

  const absl::Status status = clocks::Simulate(
      gammad::DeviceTarget::Cuda(&uuid), [&](const void* increments) {
        std::array<void*, 2> arguments = {&increments, &on_device};
        Check(cuLaunchKernel(kernel, clocks::kParticles / clocks::kGroupSize, 1,
                             1, clocks::kGroupSize, 1, 1, 0, stream,
                             arguments.data(), nullptr));
        Check(cuStreamSynchronize(stream));
      });

  Check(cuMemcpyDtoHAsync(result.data(), on_device, bytes, stream));
  Check(cuStreamSynchronize(stream));
  return clocks::Report(status, result);
}
