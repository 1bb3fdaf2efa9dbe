// What every call of the HIP stand-in does around the CUDA stand-in's. HIP has
// CUDA's numbers for its results.
#ifndef GAMMAD_TESTS_DRIVERS_HIP_CALL_H_
#define GAMMAD_TESTS_DRIVERS_HIP_CALL_H_

#include <cuda.h>

#include <string>

#include "absl/functional/function_ref.h"
#include "tests/drivers/cuda/device.h"

namespace gammad::drivers::hip {

// As HIP_VERSION is. GAMMAD_TEST_HIP_VERSION chooses it.
int Version();

// Such as "gfx90a".
std::string ArchitectureOf(const cuda::Device& device);

// The calling thread's device, and its last error, which stays until it is
// taken.
int& ThreadsDevice();
CUresult& ThreadsLastError();

// Runs `body` in the context of the thread's device, which is never released.
CUresult Call(absl::FunctionRef<CUresult()> body);

// The same for a call that needs no device, or that names its own.
CUresult CallOnAny(absl::FunctionRef<CUresult()> body);

}  // namespace gammad::drivers::hip

#endif  // GAMMAD_TESTS_DRIVERS_HIP_CALL_H_
