#include "tests/drivers/hip/call.h"

#include <array>

#include "absl/synchronization/mutex.h"
#include "tests/drivers/common/environment.h"

namespace gammad::drivers::hip {
namespace {

CUresult EnterThreadsDevice() {
  static auto* const mutex = new absl::Mutex;
  static std::array<CUcontext, 2> contexts;
  const absl::MutexLock lock(mutex);
  CUcontext& context = contexts.at(ThreadsDevice());
  if (context == nullptr) {
    if (const CUresult error =
            cuDevicePrimaryCtxRetain(&context, ThreadsDevice()))
      return error;
  }
  return cuCtxSetCurrent(context);
}

}  // namespace

int Version() {
  const auto asked = Variable("GAMMAD_TEST_HIP_VERSION");
  return asked ? std::stoi(*asked) : 70'100'000;
}

std::string ArchitectureOf(const cuda::Device& device) {
  if (device.CurrentFaults().radeon) return "gfx1100";
  return device.index() == 0 ? "gfx942" : "gfx90a";
}

int& ThreadsDevice() {
  thread_local int device = 0;
  return device;
}

CUresult& ThreadsLastError() {
  thread_local CUresult error = CUDA_SUCCESS;
  return error;
}

CUresult CallOnAny(absl::FunctionRef<CUresult()> body) {
  // HIP initialises itself.
  const CUresult result = cuda::Initialize() ? body() : CUDA_ERROR_NO_DEVICE;
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY)
    ThreadsLastError() = result;
  return result;
}

CUresult Call(absl::FunctionRef<CUresult()> body) {
  return CallOnAny([&] {
    const CUresult error = EnterThreadsDevice();
    return error != CUDA_SUCCESS ? error : body();
  });
}

}  // namespace gammad::drivers::hip
