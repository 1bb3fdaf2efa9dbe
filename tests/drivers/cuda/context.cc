#include "tests/drivers/cuda/context.h"

#include <array>
#include <bit>
#include <cstddef>
#include <map>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "tests/drivers/common/memory.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/common/pins.h"
#include "tests/drivers/common/registry.h"
#include "tests/drivers/cuda/stream.h"

namespace gammad::drivers::cuda {
namespace {

// Destroyed contexts stay, because they may still be current on some thread.
using Contexts = Registry<CUcontext, Context>;

struct Primaries {
  struct Entry {
    CUcontext handle = nullptr;
    int retains = 0;
  };

  absl::Mutex mutex;
  std::map<const Device*, Entry> entries ABSL_GUARDED_BY(mutex);
};

Primaries& ThePrimaries() {
  static auto* const primaries = new Primaries;
  return *primaries;
}

// The thread's contexts, the current one last. It has no destructor, because
// static objects release their handles after thread-local ones are gone.
struct Stack {
  CUcontext top() const { return depth == 0 ? nullptr : handles[depth - 1]; }

  void Push(CUcontext handle) {
    Contexts::Instance().Get(handle);
    if (depth == handles.size()) Misuse("contexts are pushed and never popped");
    handles[depth++] = handle;
  }

  std::array<CUcontext, 16> handles;
  size_t depth;
};

thread_local Stack stack;

void Destroy(Context& context) {
  if (Scheduler::Instance().HasWork(*context.engine)) {
    Misuse("context destroyed while in use");
  }
  if (context.engine->lost()) context.device.Fail();
  context.destroyed = true;
  ForgetDefaultStream(context);
  FreeAll(&context);
  RemovePins(&context);
}

}  // namespace

CUresult Context::Health() const {
  return device.failed() || engine->lost() ? CUDA_ERROR_LAUNCH_FAILED
                                           : CUDA_SUCCESS;
}

CUresult GetCurrent(std::shared_ptr<Context>& context) {
  if (DeviceCount() == 0) return CUDA_ERROR_NOT_INITIALIZED;
  if (stack.depth == 0) return CUDA_ERROR_INVALID_CONTEXT;
  context = Contexts::Instance().Get(stack.top());
  if (context->destroyed) return CUDA_ERROR_CONTEXT_IS_DESTROYED;
  return context->Health();
}

CUresult GetCurrentToAllocate(std::shared_ptr<Context>& context) {
  if (const CUresult error = GetCurrent(context)) return error;
  if (const CUresult error = CheckOutsideCapture()) return error;
  if (context->device.HasLostFault())
    Scheduler::Instance().Lose(*context->engine);
  return context->Health();
}

CUresult GetCurrentToRelease(std::shared_ptr<Context>& context) {
  const CUresult result = GetCurrent(context);
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_LAUNCH_FAILED) {
    Misuse("release without a live current context");
  }
  if (CheckOutsideCapture() != CUDA_SUCCESS) Misuse("release during a capture");
  return result;
}

extern "C" {

CUresult cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice ordinal) {
  Device* device = nullptr;
  if (const CUresult error = FindDevice(ordinal, device)) return error;
  if (device->failed()) return CUDA_ERROR_LAUNCH_FAILED;
  Primaries& primaries = ThePrimaries();
  absl::MutexLock lock(&primaries.mutex);
  Primaries::Entry& primary = primaries.entries[device];
  if (primary.retains++ == 0) {
    primary.handle =
        Contexts::Instance().Add(std::make_shared<Context>(*device));
    Contexts::Instance().Get(primary.handle)->handle = primary.handle;
    device->Count("context", 0);
  }
  *handle = primary.handle;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice ordinal) {
  Device* device = nullptr;
  if (const CUresult error = FindDevice(ordinal, device)) return error;
  Primaries& primaries = ThePrimaries();
  absl::MutexLock lock(&primaries.mutex);
  Primaries::Entry& primary = primaries.entries[device];
  if (primary.retains == 0) return CUDA_ERROR_INVALID_CONTEXT;
  if (--primary.retains == 0)
    Destroy(*Contexts::Instance().Get(primary.handle));
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice ordinal, unsigned int* flags,
                                    int* active) {
  Device* device = nullptr;
  if (const CUresult error = FindDevice(ordinal, device)) return error;
  Primaries& primaries = ThePrimaries();
  absl::MutexLock lock(&primaries.mutex);
  *flags = 0;
  *active = primaries.entries[device].retains != 0 ? 1 : 0;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* handle) {
  if (DeviceCount() == 0) return CUDA_ERROR_NOT_INITIALIZED;
  *handle = stack.top();
  return CUDA_SUCCESS;
}

// NOLINTNEXTLINE(google-runtime-int)
CUresult cuCtxGetId(CUcontext handle, unsigned long long* id) {
  if (Contexts::Instance().Get(handle)->destroyed)
    return CUDA_ERROR_CONTEXT_IS_DESTROYED;
  *id = std::bit_cast<uintptr_t>(handle);
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* ordinal) {
  std::shared_ptr<Context> context;
  if (const CUresult error = GetCurrent(context)) return error;
  *ordinal = OrdinalOf(context->device);
  return CUDA_SUCCESS;
}

// Replaces the top of the stack, or pops it if given null.
CUresult cuCtxSetCurrent(CUcontext handle) {
  if (DeviceCount() == 0) return CUDA_ERROR_NOT_INITIALIZED;
  if (stack.depth != 0) --stack.depth;
  if (handle != nullptr) stack.Push(handle);
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext handle) {
  if (DeviceCount() == 0) return CUDA_ERROR_NOT_INITIALIZED;
  if (handle == nullptr) return CUDA_ERROR_INVALID_VALUE;
  stack.Push(handle);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* handle) {
  if (DeviceCount() == 0) return CUDA_ERROR_NOT_INITIALIZED;
  if (stack.depth == 0) return CUDA_ERROR_INVALID_CONTEXT;
  if (handle != nullptr) *handle = stack.top();
  --stack.depth;
  return CUDA_SUCCESS;
}

}  // extern "C"
}  // namespace gammad::drivers::cuda
