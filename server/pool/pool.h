#ifndef GAMMAD_SERVER_POOL_POOL_H_
#define GAMMAD_SERVER_POOL_POOL_H_

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/blocking_counter.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "engine/device.h"
#include "engine/selection.h"
#include "server/pool/admission.h"
#include "server/pool/buffer_cache.h"
#include "server/pool/model_store.h"
#include "server/pool/placement.h"
#include "server/pool/scheduler.h"

namespace gammad {

// Puts one of the engine's notes in the daemon's log.
void LogNote(const std::string& note);

struct PoolOptions {
  Selection selection = {.automatic = true};  // The default of requests.
  Allowance total = {1024, uint64_t{4} << 30};
  Allowance each_tenant = total;
  // The first wait before a quarantined device is tested again. It doubles with
  // each failure, up to 64 times this.
  absl::Duration probe_interval = absl::Seconds(10);
  // A file that exists, in which faults outlast a restart. May be empty.
  std::string fault_file = {};
  // Tests modules on GPUs, given by id, in another process, and fails if they
  // kill it.
  std::function<absl::Status(const std::vector<std::string>&,
                             const std::set<Module>&)>
      trial = nullptr;
  // Hears of a fault after which only a new process can go on.
  std::function<void(const DeviceInfo&, const absl::Status&)> on_fatal =
      nullptr;
  // Hears of a device that was lost after it had served, each time that its
  // next test finds it still lost. Intel's driver may keep it so for the life
  // of the process.
  std::function<void(const DeviceInfo&)> on_still_lost = nullptr;
};

// What a call of a model may use.
struct ModelShare {
  ModelSlices slices;
  bool has_gpus;
  Reservation charge;
};

// A node's devices, and the threads that serve them. Thread-safe.
class Pool {
 public:
  // Returns when every device has passed its self-test or been quarantined.
  // Fails if the options' selection is then not met.
  static absl::StatusOr<std::unique_ptr<Pool>> Start(Devices devices,
                                                     PoolOptions options);
  ~Pool();

  // The devices for a request's list, which may be empty. Each entry must have
  // a healthy device, unless the request had begun before.
  absl::StatusOr<Selection> Select(const std::vector<std::string>& list,
                                   bool resumed = false) const;

  // Reserves its columns, and `more` bytes beside them.
  absl::StatusOr<ModelShare> ShareFor(const Work& work,
                                      const Selection& selection,
                                      const Tenant& tenant, uint64_t more);

  // About how many scenarios the default devices run side by side.
  uint64_t Lanes() const;

  // Calls back now, and whenever it may have changed, with whether a request
  // that names no device can be served. The callback may be null.
  void WatchHealth(std::function<void(bool)> callback);
  // The same now, but false too once it is draining.
  bool Serving() const;

  // Ends every task and waits for the threads.
  void Stop();

  Admission& admission() { return admission_; }
  BufferCache& buffers() { return buffers_; }
  ModelStore& models() { return models_; }
  Scheduler& scheduler() { return scheduler_; }

 private:
  Pool(Devices devices, PoolOptions options);

  absl::Status Trial(const std::vector<size_t>& devices,
                     const std::set<Module>& modules) const;
  // Before a GPU's first use of a module. What one GPU has survived, the others
  // of its kind are spared.
  absl::Status TrialForFirstUse(size_t device, const std::set<Module>& modules);
  // A device's first thread: proves it, serves it along with the others, and
  // after a fault starts over. `trusted` if it is known not to kill the
  // process.
  void RunDevice(size_t device, bool trusted);
  // The first time, Start waits until it has its threads.
  void ServeUntilFault(size_t device,
                       const std::vector<std::unique_ptr<Queue>>& queues,
                       bool first);
  void Report(size_t device, const absl::Status& status);

  const Devices devices_;
  PoolOptions options_;
  std::unique_ptr<const Placement> placement_;
  Admission admission_;
  BufferCache buffers_{admission_};
  ModelStore models_{admission_, absl::Minutes(1)};
  Scheduler scheduler_;
  absl::BlockingCounter untested_;
  absl::Notification stopping_;
  absl::Mutex trial_mutex_;
  // By the name of a kind of device.
  std::map<std::string, std::set<Module>> tried_ ABSL_GUARDED_BY(trial_mutex_);
  absl::Mutex health_mutex_;
  std::function<void(bool)> on_health_ ABSL_GUARDED_BY(health_mutex_);
  std::vector<std::jthread> device_threads_;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_POOL_H_
