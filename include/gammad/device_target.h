#ifndef GAMMAD_INCLUDE_GAMMAD_DEVICE_TARGET_H_
#define GAMMAD_INCLUDE_GAMMAD_DEVICE_TARGET_H_

#include <string>

namespace gammad {

// The GPU on which a simulation wants its batches, and its own context there.
// The handles are void pointers so that this library needs no vendor's header.
struct DeviceTarget {
  // The calling thread's current context, which must also be current whenever
  // the reader is used or destroyed. `uuid` is a CUuuid or cudaUUID_t.
  static DeviceTarget Cuda(const void* uuid);

  // The same for the thread's current HIP device, with its hipUUID.
  static DeviceTarget Hip(const void* uuid);

  // A ze_context_handle_t and a ze_device_handle_t that outlive the reader.
  // `uuid` is the device's ze_device_uuid_t.
  static DeviceTarget LevelZero(const void* uuid, void* context, void* device);

  std::string uuid;  // 32 hex digits, as `gammactl devices --json` lists it.
  void* ze_context = nullptr;  // Null for CUDA and HIP.
  void* ze_device = nullptr;
  bool hip = false;
};

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_DEVICE_TARGET_H_
