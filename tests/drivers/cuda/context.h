// Primary contexts, and the calling thread's current one. Thread-safe.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_CONTEXT_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_CONTEXT_H_

#include <cuda.h>

#include <atomic>
#include <memory>

#include "tests/drivers/common/commands.h"
#include "tests/drivers/common/scheduler.h"
#include "tests/drivers/cuda/device.h"

namespace gammad::drivers::cuda {

// A primary context from its first retain to its last release.
struct Context {
  static constexpr char kName[] = "context";

  explicit Context(Device& device) : device(device) {}

  Place place() const { return {this, device}; }

  // CUDA_ERROR_LAUNCH_FAILED once a launch on the device has failed.
  CUresult Health() const;

  Device& device;
  CUcontext handle = nullptr;
  const std::shared_ptr<Engine> engine = std::make_shared<Engine>();
  std::atomic<bool> destroyed = false;
};

// Fails unless the driver is initialised and the thread's current context is
// alive and healthy.
CUresult GetCurrent(std::shared_ptr<Context>& context);

// As GetCurrent, but first brings a `lost` fault into force.
CUresult GetCurrentToAllocate(std::shared_ptr<Context>& context);

// As GetCurrent, for a call that releases something. Callers tend to ignore its
// result, so here a missing context is a misuse.
CUresult GetCurrentToRelease(std::shared_ptr<Context>& context);

}  // namespace gammad::drivers::cuda

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_CONTEXT_H_
