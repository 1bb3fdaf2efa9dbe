#include "engine/in_process/models.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "absl/cleanup/cleanup.h"
#include "common/stopwatch.h"
#include "engine/in_process/threads.h"
#include "engine/models/slices.h"

namespace gammad {
namespace {

using Use = absl::FunctionRef<absl::Status(const KernelJob&, Queue&)>;

// One slice may take long, so the calling thread reports the progress between
// its turns, and also once it has no slice left.
class ModelCall {
 public:
  ModelCall(const Work& work, std::span<const std::unique_ptr<Queue>> queues,
            const Progress& progress, Use use)
      : queues_(queues),
        limits_(queues[0]->limits()),
        slices_(
            ModelSlices::Within(kBudget, work, queues.size(), limits_.is_gpu)),
        progress_(progress),
        use_(use),
        rest_(work.range()) {}

  absl::Status Run() {
    const uint64_t threads = slices_.at_once;
    InPieces({0, threads}, 1, static_cast<int>(threads), nullptr,
             [this](Range, int worker) { Serve(worker); })
        .IgnoreError();
    return status_;
  }

 private:
  static constexpr uint64_t kBudget = uint64_t{2} << 30;

  void Serve(int worker) {
    // What is thrown stops the other threads too.
    absl::Cleanup stop = [this] { wanted_below_ = 0; };
    Queue& queue = *queues_[worker];
    for (Range slice = Next(); slice.count != 0; slice = Next()) {
      const Turns turns = slices_.Begin(
          slice, queue, [&](const absl::StatusOr<KernelJob>& job) {
            if (job.ok()) return use_(*job, queue);
            Fail(slice.offset + 1, job.status());
            return absl::OkStatus();
          });
      for (bool over = false; !over && slice.offset < wanted_below_;) {
        const absl::StatusOr<bool> turn = turns();
        if (!turn.ok()) Fail(0, turn.status());
        over = turn.value_or(true);
        if (worker == 0) Report();
      }
      const std::scoped_lock lock(mutex_);
      done_ += slice.count;
      if (--running_ == 0) ended_.notify_one();
    }
    while (worker == 0 && progress_ && wanted_below_ != 0 && !AwaitOthers())
      Report();
    std::move(stop).Cancel();
  }

  Range Next() {
    const std::scoped_lock lock(mutex_);
    if (rest_.count == 0 || rest_.offset >= wanted_below_) return {};
    const Range slice = {rest_.offset, slices_.Cut(rest_, limits_)};
    rest_ = {slice.end(), rest_.count - slice.count};
    ++running_;
    return slice;
  }

  bool AwaitOthers() {
    std::unique_lock lock(mutex_);
    return ended_.wait_for(lock, std::chrono::milliseconds(20),
                           [this] { return running_ == 0; });
  }

  void Report() {
    if (!progress_ || reported_.Elapsed() < absl::Milliseconds(20)) return;
    reported_ = {};
    if (wanted_below_ != 0 && !progress_(done_)) Fail(0, CancelledByCaller());
  }

  // Of the scenarios that fail, the first is the one that is named.
  void Fail(uint64_t below, const absl::Status& status) {
    const std::scoped_lock lock(mutex_);
    if (below >= wanted_below_) return;
    wanted_below_ = below;
    status_ = status;
  }

  const std::span<const std::unique_ptr<Queue>> queues_;
  const QueueLimits limits_;
  const ModelSlices slices_;
  const Progress& progress_;
  const Use use_;
  Stopwatch reported_;
  std::atomic<uint64_t> done_ = 0;
  std::atomic<uint64_t> wanted_below_ = ~uint64_t{0};  // Of slices' offsets.
  std::mutex mutex_;
  std::condition_variable ended_;
  Range rest_;
  int running_ = 0;
  absl::Status status_;
};

}  // namespace

absl::Status RunModel(const Work& work,
                      std::span<const std::unique_ptr<Queue>> queues,
                      const Progress& progress, Use use) {
  return ModelCall(work, queues, progress, use).Run();
}

absl::Status FillFromModel(const Work& work, void* out,
                           std::span<const std::unique_ptr<Queue>> queues,
                           const Progress& progress) {
  return RunModel(
      work, queues, progress, [&](const KernelJob& job, Queue& queue) {
        std::byte* const to = static_cast<std::byte*>(out) +
                              (job.offset - work.offset) * SampleBytes(work);
        return queue.Fill(job, {Memory::kDevice, Buffer(Buffer(), to)});
      });
}

}  // namespace gammad
