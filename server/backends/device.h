// What the pool knows of a vendor. A backend is a function that finds its
// devices, and these two classes.
#ifndef GAMMAD_SERVER_BACKENDS_DEVICE_H_
#define GAMMAD_SERVER_BACKENDS_DEVICE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "kernels/job.h"

namespace gammad {

// Who rounds to f16 and bf16: the device's own instructions, or the kernel.
enum class Conversions { kNative, kSoftware };

inline const char* NameOf(Conversions conversions) {
  return conversions == Conversions::kNative ? "native" : "software";
}

enum class Memory {
  kHost,    // Pinned, so that the device copies to it directly.
  kDevice,  // Not readable by the host, unless the device is the CPU.
};

// Frees its memory when the last copy goes, on any thread, and keeps its
// device's context until then.
using Buffer = std::shared_ptr<std::byte>;

struct DeviceInfo {
  std::string id;  // Such as "ze:11".
  std::string backend;
  std::string name;
  std::string uuid;         // 32 hex digits; empty for the CPU.
  std::string pci_address;  // Empty if there is none.
  // Why the device can never serve. Empty if it can.
  std::string unusable;
  // The kernels to try, best first.
  std::vector<Conversions> conversions;
  // How many queues it takes to keep the device busy.
  int queues = 1;

  bool is_gpu() const { return backend != "cpu"; }
};

struct QueueLimits {
  // The samples that a launch makes before its groups start on a second block.
  // 0 on the CPU, which has no grid.
  uint64_t grid_stride;
  // The most that one Fill may bring to the host.
  size_t fill_bytes;
  // The blocks in one slice of a summary: about a millisecond's work.
  uint64_t summary_blocks;
};

// Runs one job at a time, for one thread at a time. Calls return when the
// result is in place, and sleep while they wait. A queue that has failed is
// done for.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual QueueLimits limits() const = 0;

  // Writes the job's samples to `to`, which is host memory or this device's. If
  // that fails, the queue keeps `to` for as long as the device might write it.
  virtual absl::Status Fill(const Job& job, Memory memory,
                            const Buffer& to) = 0;

  // The summary of a job that is one node of the tree, of at most
  // limits().summary_blocks.
  virtual absl::StatusOr<Summary> Reduce(const Job& job) = 0;
};

// Thread-safe. Its context is made at first use, and its modules once each.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual absl::StatusOr<Buffer> Allocate(Memory memory, size_t bytes) = 0;
  virtual absl::StatusOr<std::unique_ptr<Queue>> NewQueue(
      Conversions conversions) = 0;
};

using Devices = std::vector<std::unique_ptr<Device>>;

struct BackendOptions {
  int cpu_threads = 1;
  // A GPU that takes longer over one job has hung.
  absl::Duration hang_timeout = absl::Seconds(30);
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_BACKENDS_DEVICE_H_
