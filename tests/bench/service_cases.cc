// The first healthy device of each backend: its kernels on all its queues with
// nothing around them, and the same work through a daemon.
#include <atomic>
#include <memory>
#include <set>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "server/pool/pool.h"
#include "server/pool/self_test.h"
#include "tests/bench/bench.h"
#include "tests/bench/daemon.h"

namespace gammad::bench {
namespace {

constexpr double kShape = 2.3335;

struct Subject {
  std::unique_ptr<Device> device;
  Proof proof;
  std::shared_ptr<Daemon> daemon;

  const std::string& id() const { return device->info().id; }
  QueueLimits limits() const { return proof.queues.front()->limits(); }
};

// Runs slices 0 to count - 1, each on the next queue that is free.
absl::Status OnAllQueues(
    const Subject& subject, uint64_t count,
    const std::function<absl::Status(size_t, uint64_t)>& run) {
  std::atomic<uint64_t> next = 0;
  std::vector<absl::Status> statuses(subject.proof.queues.size());
  {
    std::vector<std::jthread> threads;
    threads.reserve(statuses.size());
    for (size_t queue = 0; queue < statuses.size(); ++queue) {
      threads.emplace_back([&, queue] {
        for (uint64_t i = next++; i < count; i = next++)
          statuses[queue].Update(run(queue, i));
      });
    }
  }
  for (const absl::Status& status : statuses) GAMMAD_RETURN_IF_ERROR(status);
  return absl::OkStatus();
}

void AddMoments(const std::shared_ptr<Subject>& subject) {
  const uint64_t slice = subject->limits().summary_blocks * kBlockSize;
  const uint64_t slices = subject->proof.queues.size() * 512;
  const std::string kernel = subject->id() + "/moments/kernel";
  const std::string served = subject->id() + "/moments/grpc";
  AddCase(kernel, slices * slice, [=, job = MakeJob({.shape = kShape})] {
    return OnAllQueues(*subject, slices, [&](size_t queue, uint64_t i) {
      return subject->proof.queues[queue]
          ->Reduce(Slice(job, i * slice, slice))
          .status();
    });
  });
  AddCase(served, slices * slice, [=] {
    return subject->daemon->client()
        .Moments({.shape = kShape, .count = slices * slice})
        .status();
  });
  Compare(served, kernel, "at least 0.9");
}

absl::Status AddFill(const std::shared_ptr<Subject>& subject) {
  // Too large for a GPU's cache, and small enough for a CPU's.
  const uint64_t slice = subject->device->info().is_gpu()
                             ? 64 * subject->limits().grid_stride
                             : 1 << 17;
  const uint64_t slices = subject->proof.queues.size() * 64;
  std::vector<Buffer> buffers(subject->proof.queues.size());
  for (Buffer& buffer : buffers) {
    GAMMAD_ASSIGN_OR_RETURN(
        buffer,
        subject->device->Allocate(Memory::kDevice, slice * sizeof(double)));
  }
  AddCase(subject->id() + "/fill/kernel", slices * slice,
          [=, job = MakeJob({.shape = kShape})] {
            return OnAllQueues(*subject, slices, [&](size_t queue, uint64_t i) {
              return subject->proof.queues[queue]->Fill(
                  Slice(job, i * slice, slice), Memory::kDevice,
                  buffers[queue]);
            });
          });
  return absl::OkStatus();
}

absl::Status Drain(const Client& client, uint64_t count) {
  GAMMAD_ASSIGN_OR_RETURN(const auto reader,
                          client.Sample({.shape = kShape, .count = count}));
  while (true) {
    GAMMAD_ASSIGN_OR_RETURN(const std::optional<Batch> batch, reader->Next());
    if (!batch) return absl::OkStatus();
  }
}

void AddStream(const std::shared_ptr<Subject>& subject) {
  constexpr uint64_t kCount = 1 << 25;
  AddCase(subject->id() + "/fill/grpc", kCount,
          [=] { return Drain(subject->daemon->client(), kCount); });
}

}  // namespace

absl::Status AddServiceCases() {
  const int threads = static_cast<int>(std::thread::hardware_concurrency());
  GAMMAD_ASSIGN_OR_RETURN(
      Devices devices,
      FindDevices({.automatic = true}, {.cpu_threads = threads}));
  std::set<std::string> backends;
  for (auto& device : devices) {
    const DeviceInfo& info = device->info();
    if (backends.contains(info.backend)) continue;
    absl::StatusOr<Proof> proof = Prove(*device);
    AddNote([line = absl::StrCat(info.id, " is ", info.name,
                                 proof.ok() ? "" : "; not measured: ",
                                 proof.status().message())] { return line; });
    if (!proof.ok()) continue;
    backends.insert(info.backend);
    GAMMAD_ASSIGN_OR_RETURN(auto daemon,
                            Daemon::Start({"--devices", info.id, "--threads",
                                           absl::StrCat(threads)}));
    const auto subject = std::make_shared<Subject>(
        Subject{std::move(device), *std::move(proof), std::move(daemon)});
    AddMoments(subject);
    GAMMAD_RETURN_IF_ERROR(AddFill(subject));
    AddStream(subject);
    AddNote([subject] {
      return absl::StrCat("Its daemon's peak memory: ",
                          subject->daemon->PeakMemory());
    });
  }
  return absl::OkStatus();
}

}  // namespace gammad::bench
