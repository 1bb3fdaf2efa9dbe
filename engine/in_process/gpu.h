// The engine on a GPU, in a context that belongs to the caller.
#ifndef GAMMAD_ENGINE_IN_PROCESS_GPU_H_
#define GAMMAD_ENGINE_IN_PROCESS_GPU_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "common/stopwatch.h"
#include "engine/checks/in_stream_check.h"
#include "engine/checks/spot_check.h"
#include "engine/gpu/launch.h"
#include "engine/in_process/borrowed.h"
#include "engine/in_process/cpu.h"

namespace gammad {

// Thread-safe. A module is tested at its first use, and probed on a stream of
// the engine's own while it is in use. Errors that are not the caller's name
// the device.
class CallersGpu {
 public:
  // The one for this queue's context, which is made at first use.
  static absl::StatusOr<std::shared_ptr<CallersGpu>> Of(
      const DeviceQueue& queue);

  // Frees what the engine has in that context.
  static absl::Status Release(const DeviceQueue& queue);

  explicit CallersGpu(std::unique_ptr<Borrowed> borrowed)
      : borrowed_(std::move(borrowed)) {}
  ~CallersGpu();

  const std::string& id() const { return borrowed_->info().id; }

  // After it, no fill of that distribution waits, unless it is checked.
  absl::Status Prepare(DistributionNumber distribution);

  absl::Status Fill(const StridedWork& strided, void* out,
                    const FillOptions& options);

  // A summary depends on none of the caller's memory, so it runs on a stream of
  // the engine's own, and waits for that alone.
  absl::Status Summarize(Accumulator& sum, const Progress& progress);

 private:
  absl::Status Named(const absl::Status& status) const;
  absl::Status Require(Module module);
  absl::Status Test(Module module) ABSL_EXCLUSIVE_LOCKS_REQUIRED(own_mutex_);
  absl::Status Watch(Module module) ABSL_NO_THREAD_SAFETY_ANALYSIS;
  absl::Status JudgeProbe() ABSL_EXCLUSIVE_LOCKS_REQUIRED(own_mutex_);
  absl::Status FinishProbe() ABSL_EXCLUSIVE_LOCKS_REQUIRED(own_mutex_);
  absl::Status Condemn(const absl::Status& status);
  absl::Status Fault();
  absl::Status ReadyForReplays() ABSL_EXCLUSIVE_LOCKS_REQUIRED(own_mutex_);
  absl::StatusOr<const uint64_t*> SeedForEachReplay(void* queue, uint64_t seed);
  absl::Status CheckArrays(const StridedWork& strided, const void* out,
                           const FillOptions& options) const;
  absl::Status Launch(Module module, const StridedWork& launch, void* queue,
                      const InStreamPointers& pointers);
  absl::Status LaunchAndCheck(Module module, const StridedWork& launch,
                              uint64_t first, void* queue,
                              InStreamPointers pointers);
  absl::Status FillFromModel(const Work& work, void* out,
                             const FillOptions& options);
  // Calls `use` with that queue, and judges the device by the result.
  absl::Status OnSummaryQueue(
      absl::FunctionRef<absl::Status(std::span<const std::unique_ptr<Queue>>)>
          use);
  absl::Status OpenSummaryQueue() ABSL_EXCLUSIVE_LOCKS_REQUIRED(summary_mutex_);

  const std::unique_ptr<Borrowed> borrowed_;

  // Held only for a moment, so that a launch never waits behind a test.
  absl::Mutex launch_mutex_;
  std::unique_ptr<CommandStream> launcher_ ABSL_GUARDED_BY(launch_mutex_);
  // Of the modules that have passed, or failed for good.
  std::map<Module, absl::Status> verdicts_ ABSL_GUARDED_BY(launch_mutex_);
  // Once a module that has served has given wrong bits.
  absl::Status fault_ ABSL_GUARDED_BY(launch_mutex_);

  absl::Mutex own_mutex_ ABSL_ACQUIRED_BEFORE(launch_mutex_);
  std::unique_ptr<PrivateStream> own_ ABSL_GUARDED_BY(own_mutex_);
  std::optional<Probe> probe_ ABSL_GUARDED_BY(own_mutex_);  // Not yet judged.
  Stopwatch probe_age_ ABSL_GUARDED_BY(own_mutex_);
  // Since each module's last good test or probe began.
  std::map<Module, Stopwatch> passed_ ABSL_GUARDED_BY(own_mutex_);
  const Stopwatch age_;
  // A probe takes the host about 0.1 ms.
  SpotChecks probes_{absl::Milliseconds(250)};
  // Two words for each fill that has been recorded.
  std::vector<Buffer> replay_pages_ ABSL_GUARDED_BY(own_mutex_);
  size_t replay_words_left_ ABSL_GUARDED_BY(own_mutex_) = 0;

  absl::Mutex summary_mutex_;
  std::unique_ptr<Device> device_ ABSL_GUARDED_BY(summary_mutex_);
  std::unique_ptr<Queue> summary_queue_ ABSL_GUARDED_BY(summary_mutex_);
};

}  // namespace gammad

#endif  // GAMMAD_ENGINE_IN_PROCESS_GPU_H_
