// Where the engine runs work inside the caller's own process.
#ifndef GAMMAD_INCLUDE_GAMMAD_DEVICE_QUEUE_H_
#define GAMMAD_INCLUDE_GAMMAD_DEVICE_QUEUE_H_

#include <cstdint>
#include <functional>
#include <optional>

namespace gammad {

struct SyclBridge;

// What each replay of a graph adds to a fill's seed, and what a generator adds
// to its stream when it leaves one. Its multiples stay far from the small
// numbers that people choose.
inline constexpr uint64_t kLeap = 0x9E3779B97F4A7C15;

// The CPU, or a queue of the caller's on a GPU. The handles are void pointers
// so that this library needs no vendor's header.
struct DeviceQueue {
  enum class Kind { kCpu, kCuda, kLevelZero, kSycl, kHip };

  // Work is done when the call returns. It takes up to `threads` threads, and 0
  // means as many as SetNumThreads allows.
  static DeviceQueue Cpu(int threads = 0) {
    DeviceQueue queue;
    queue.number = threads;
    return queue;
  }

  // A cudaStream_t or CUstream. The default streams belong to the calling
  // thread's current device, unless `device` gives another's number. With
  // per-thread default streams, pass cudaStreamPerThread and not null.
  static DeviceQueue Cuda(void* stream, int device = -1) {
    return {Kind::kCuda, stream, nullptr, nullptr, nullptr, device};
  }

  // A hipStream_t, with default streams as for Cuda. Call Release before
  // hipDeviceReset.
  static DeviceQueue Hip(void* stream, int device = -1) {
    return {Kind::kHip, stream, nullptr, nullptr, nullptr, device};
  }

  // A ze_context_handle_t, a ze_device_handle_t and a ze_command_list_handle_t
  // for a compute engine. The list may be immediate or not, and in order or
  // not. Call Release before you destroy the context.
  static DeviceQueue LevelZero(void* context, void* device, void* list) {
    return {Kind::kLevelZero, list, context, device, nullptr, 0};
  }

  // A sycl::queue*. This needs the bridge that was built for the process's SYCL
  // runtime. SyclQueue of <gammad/sycl.hpp> brings its own.
  static DeviceQueue Sycl(void* queue, const SyclBridge* bridge = nullptr) {
    return {Kind::kSycl, queue, nullptr, nullptr, bridge, 0};
  }

  Kind kind = Kind::kCpu;
  void* handle = nullptr;
  void* ze_context = nullptr;
  void* ze_device = nullptr;
  const SyclBridge* bridge = nullptr;
  int number = 0;  // The CPU's threads, or CUDA's or HIP's device.
};

// How to fill an array.
struct FillOptions {
  bool is_placed_on_device() const {
    return device_seed != nullptr || device_offset != nullptr;
  }

  // All the arrays are in memory that its device can use.
  DeviceQueue queue = {};
  bool log = false;  // Gives the natural logarithm of each sample.

  // Whether a bad element of a parameter's array is an error that names its
  // index. If not, that one sample is NaN, or -1 as an int64. By default the
  // CPU checks and a GPU does not, since there the call would have to wait for
  // the queue.
  std::optional<bool> checked = std::nullopt;

  // Each replay of a graph makes fresh samples. To choose them yourself, give
  // one of these, which the device reads when the work runs. The first takes
  // the place of the generator's seed, and the second is added to its offset.
  // With that, the fill keeps its stream, and the generator goes on in another.
  const uint64_t* device_seed = nullptr;
  const uint64_t* device_offset = nullptr;

  // On the CPU, hears on the calling thread how many samples are done. False
  // cancels the call.
  std::function<bool(uint64_t done)> progress = nullptr;

  // For gamma. Smaller samples are raised to it, in the same pass.
  std::optional<double> floor = std::nullopt;

  // Takes the caller's word that the GPU can use each array, and does not ask
  // the driver. Intel's does not know memory that was mapped into a reserved
  // range of addresses, and AMD's does not say whether a peer's is in reach.
  bool trust_addresses = false;
};

// Limits the threads of each large fill or summary in this process. 0 restores
// the default: GAMMAD_NUM_THREADS, or else OMP_NUM_THREADS, or else the number
// of CPUs that the calling thread may run on.
void SetNumThreads(int threads);

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_DEVICE_QUEUE_H_
