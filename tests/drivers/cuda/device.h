// The two GPUs, and which of them are visible. Thread-safe.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_DEVICE_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_DEVICE_H_

#include <cuda.h>

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/drivers/common/physical_device.h"

namespace gammad::drivers::cuda {

// What a block can ask for, on the largest device.
inline constexpr uint32_t kMostSharedBytes = 227 << 10;

// The CUDA stand-in and the HIP one, which is built on it, each define these.
class Device;
const char* BackendName();
std::vector<Device*> VisibleAmong(const std::vector<Device*>& all);

// Those that a variable lists by index or by UUID, or all if it is not set. An
// entry that names no device, or more than one, ends the list.
std::vector<Device*> ListedIn(const char* variable,
                              const std::vector<Device*>& devices,
                              std::string (*uuid_text)(const Device&));

class Device : public PhysicalDevice {
 public:
  explicit Device(int index) : PhysicalDevice(BackendName(), index) {}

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

// Finds the visible devices, the first time. Returns false if there are none.
bool Initialize();

// 0 until Initialize has succeeded.
int DeviceCount();

// For a visible device.
CUdevice OrdinalOf(const Device& device);

// Fails with CUDA_ERROR_NOT_INITIALIZED or CUDA_ERROR_INVALID_DEVICE.
CUresult FindDevice(CUdevice ordinal, Device*& device);

}  // namespace gammad::drivers::cuda

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_DEVICE_H_
