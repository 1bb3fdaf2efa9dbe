// What the rest of gammad knows of a vendor. A backend is a function that finds
// its devices, and these two classes.
//
// Errors say what is to be done: DATA_LOSS means that the device gave wrong
// bits, ABORTED that only a new process can go on, UNAVAILABLE that the device
// is lost, and any other that it failed.
#ifndef GAMMAD_ENGINE_DEVICE_H_
#define GAMMAD_ENGINE_DEVICE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/descriptor.h"
#include "engine/binary_cache.h"
#include "kernels/columns/tape.h"
#include "kernels/gpu/modules.h"
#include "kernels/summaries/tally.h"
#include "kernels/work/kernel_job.h"
#include "kernels/work/work.h"

namespace gammad {

enum class Memory {
  kHost,    // Pinned, so that the device copies to it directly.
  kDevice,  // Not readable by the host, unless the device is the CPU.
};

// Frees its memory when the last copy goes, on any thread, and keeps its
// device's context until then.
using Buffer = std::shared_ptr<std::byte>;

// Device memory that another process can import by its descriptor.
struct SharedBuffer {
  Buffer data;
  size_t bytes = 0;  // What was asked for, rounded up to whole pages.
  Descriptor descriptor;
};

struct DeviceInfo {
  std::string id;  // Such as "ze:11".
  std::string backend;
  std::string name;
  std::string driver;       // Such as "CUDA 12.4". Empty for the CPU.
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
  // The most that one job may bring to the host.
  size_t fill_bytes;
  // The most blocks in any job, a power of two: about a millisecond's work.
  uint64_t slice_blocks;
  // The most scenarios of a model that it takes side by side, a power of two.
  uint32_t lanes = kBlockSize;
  bool is_gpu = false;
};

constexpr uint32_t kMostGpuLanes = 1 << 20;

// Where a job's samples go. If the job fails, the queue keeps the buffer for as
// long as the device might write it.
struct Destination {
  Memory memory;
  Buffer buffer;
};

struct QueueCounters {
  absl::Duration copy_time;
  uint64_t checks = 0;  // Blocks that were recomputed on the CPU.
  // Spent loading and testing a module at its first use.
  absl::Duration first_use_time;
};

// Runs one job at a time, for one thread at a time. Calls return when the
// result is in place, and sleep while they wait. A queue that has failed is
// done for, except after PERMISSION_DENIED: another process overwrote its
// destination.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual QueueLimits limits() const = 0;

  // Loads a module now, and not at its first job. Returns its grid stride: the
  // samples that a launch makes before its warps start on their second units.
  // That is 0 on the CPU, which has no grid.
  virtual absl::StatusOr<uint64_t> Load(Module) { return 0; }

  // Where the caller puts the elements of an operand that is an array, before
  // it calls Fill. There is room for kMaxElements.
  virtual std::span<double> elements(size_t operand) = 0;

  virtual absl::Status Fill(const KernelJob& job, const Destination& to) = 0;

  // The summary of a job that is one node of the tree.
  virtual absl::StatusOr<MomentSums> Reduce(const KernelJob& job) = 0;

  // How many of the job's samples are at each of edge_count + 1 places.
  virtual absl::StatusOr<std::vector<uint32_t>> Histogram(
      const KernelJob& job, const Binning& binning) = 0;

  // The job's samples by the slots of a plan.
  virtual absl::StatusOr<SlotTotals> Tally(const KernelJob& job,
                                           const SharedPlan& plan) = 0;

  // Memory for a model's columns, which only this queue may use. On a GPU it
  // begins with the tables, each padded as a column is. RESOURCE_EXHAUSTED is
  // no fault of the device.
  virtual absl::StatusOr<Buffer> LendColumns(size_t, std::span<const Table>) {
    return absl::UnimplementedError("this device runs no models");
  }
  virtual absl::StatusOr<StepTotals> Play(const Tape&, double* /*columns*/) {
    return absl::UnimplementedError("this device runs no models");
  }
  // A random number, if some scenarios are due to be made again on the CPU.
  virtual std::optional<uint64_t> PickModelCheck() { return std::nullopt; }

  // New memory of this device, set to zero so that it shows nobody's data.
  virtual absl::StatusOr<SharedBuffer> AllocateShared(size_t) {
    return absl::UnimplementedError("this device has no memory to share");
  }

  // From now on, a block of a job is now and then compared with the CPU's.
  virtual void StartChecking() {}

  // Checks each kernel whose last launch went unchecked a while ago. Returns
  // whether a later call will have more to do. It overwrites the elements.
  virtual absl::StatusOr<bool> Recheck() { return false; }

  // Since the last call.
  virtual QueueCounters TakeCounters() { return {}; }
};

// Thread-safe. Its context is made at first use, and its modules once each.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual absl::StatusOr<Buffer> Allocate(Memory memory, size_t bytes) = 0;
  virtual absl::StatusOr<std::unique_ptr<Queue>> NewQueue(
      Conversions conversions) = 0;

  // The same host memory, pinned for all the backend's devices while the result
  // lives, if the driver is willing. Copies to it work either way.
  virtual Buffer Pin(Buffer memory, size_t) { return memory; }

  // Lets go of the context after a fault, so that the next use makes a new one.
  // Fails while the commands of a destroyed queue are still stuck.
  virtual absl::Status Reset() { return absl::OkStatus(); }
};

using Devices = std::vector<std::unique_ptr<Device>>;

// Hears of things that are worth a line in a log, and are not errors. The
// engine has no log of its own, since it may run inside any program.
using NoteTaker = std::function<void(const std::string&)>;

struct BackendOptions {
  int cpu_threads = 1;
  // A GPU that takes longer over one job has hung.
  absl::Duration hang_timeout = absl::Seconds(30);
  bool copy_on_compute = false;  // And not on an Intel GPU's copy engine.
  std::shared_ptr<BinaryCache> binaries = std::make_shared<BinaryCache>();
  NoteTaker note = [](const std::string&) {};
};

}  // namespace gammad

#endif  // GAMMAD_ENGINE_DEVICE_H_
