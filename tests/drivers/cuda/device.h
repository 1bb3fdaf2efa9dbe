// The two GPUs, and which of them CUDA_VISIBLE_DEVICES shows. Thread-safe.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_DEVICE_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_DEVICE_H_

#include <cuda.h>

#include <atomic>
#include <cstdint>

#include "tests/drivers/common/physical_device.h"

namespace gammad::drivers::cuda {

// What a block can ask for, on the largest device.
inline constexpr uint32_t kMostSharedBytes = 227 << 10;

class Device : public PhysicalDevice {
 public:
  explicit Device(int index) : PhysicalDevice("cuda", index) {}

  // Ten times the compute capability.
  int architecture() const { return architecture_; }
  // The shared memory that a block can ask for.
  uint32_t most_shared_bytes() const {
    return architecture_ < 80 ? 64 << 10 : kMostSharedBytes;
  }
  CUuuid uuid() const;

  // A failure lasts as long as the process, whatever contexts come and go.
  bool failed() const { return failed_; }
  void Fail() { failed_ = true; }

 private:
  const int architecture_ = CurrentFaults().volta     ? 70
                            : CurrentFaults().no_bf16 ? 75
                                                      : 90;
  std::atomic<bool> failed_ = false;
};

// Reads CUDA_VISIBLE_DEVICES, the first time. Returns false if it hides all.
bool Initialize();

// 0 until Initialize has succeeded.
int DeviceCount();

// For a visible device.
CUdevice OrdinalOf(const Device& device);

// Fails with CUDA_ERROR_NOT_INITIALIZED or CUDA_ERROR_INVALID_DEVICE.
CUresult FindDevice(CUdevice ordinal, Device*& device);

}  // namespace gammad::drivers::cuda

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_DEVICE_H_
