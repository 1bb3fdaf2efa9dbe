// The first healthy device of each backend: its kernels on all its queues with
// nothing around them, and the same work through a daemon.
#include <atomic>
#include <memory>
#include <set>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/distribution.h"
#include "common/status_macros.h"
#include "server/pool/pool.h"
#include "server/pool/self_test.h"
#include "tests/bench/bench.h"
#include "tests/bench/daemon.h"
#include "tests/support/consumer.h"

namespace gammad::bench {
namespace {

constexpr double kShape = 2.3335;
constexpr uint64_t kStreamCount = 1 << 25;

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

void AddSummaries(const std::shared_ptr<Subject>& subject) {
  const uint64_t slice = subject->limits().slice_blocks * kBlockSize;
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
  const std::string histogram = subject->id() + "/histogram1024/grpc";
  AddCase(histogram, slices * slice,
          [=, edges = EqualProbabilityEdges({.shape = kShape}, 1024)] {
            return subject->daemon->client()
                .Histogram({.shape = kShape, .count = slices * slice}, edges)
                .status();
          });
  Compare(histogram, served, "at least 0.4");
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
                  Slice(job, i * slice, slice),
                  {Memory::kDevice, buffers[queue]});
            });
          });
  return absl::OkStatus();
}

void AddStream(const std::string& name, const std::shared_ptr<Daemon>& daemon,
               uint64_t count, const SampleOptions& options) {
  AddCase(name, count, [=] {
    return Drain(daemon->client(), {.shape = kShape, .count = count}, options);
  });
}

// Batches in the GPU's memory, and copies of one to pinned memory.
absl::Status AddGpuTransports(const Subject& subject) {
  const std::string& id = subject.id();
  GAMMAD_ASSIGN_OR_RETURN(const NodeReport node,
                          subject.daemon->client().ListDevices());
  GAMMAD_ASSIGN_OR_RETURN(const std::shared_ptr<Consumer> consumer,
                          Consumer::Open(node.devices.front()));
  AddStream(id + "/fill/device", subject.daemon,
            64 * subject.limits().slice_blocks * kBlockSize,
            {.batch = 1 << 25, .device = consumer->target()});
  Compare(id + "/fill/device", id + "/fill/kernel", "at least 0.8");

  GAMMAD_ASSIGN_OR_RETURN(
      const std::shared_ptr<BatchReader> reader,
      subject.daemon->client().Sample(
          {.count = 1 << 23},
          {.batch = 1 << 23, .device = consumer->target()}));
  GAMMAD_ASSIGN_OR_RETURN(const std::optional<Batch> batch, reader->Next());
  GAMMAD_ASSIGN_OR_RETURN(std::byte* const pinned,
                          consumer->AllocatePinned(batch->data.size()));
  AddCase(id + "/copy/pinned", batch->count,
          [consumer, reader, pinned, from = batch->data] {
            return consumer->Fetch(from, pinned);
          });
  return absl::OkStatus();
}

absl::Status AddTransports(const Subject& subject) {
  const std::string& id = subject.id();
  const bool gpu = subject.device->info().is_gpu();
  AddStream(id + "/fill/grpc", subject.daemon, kStreamCount,
            {.transport = Transport::kGrpc});
  Compare(id + "/fill/grpc", "constant/grpc",
          gpu ? "at least 0.9" : "at least 0.6");
  AddStream(id + "/fill/shm", subject.daemon,
            subject.proof.queues.size() * 512 *
                (gpu ? subject.limits().grid_stride : 1 << 18),
            {.transport = Transport::kSharedMemory});
  Compare(id + "/fill/shm", id + (gpu ? "/copy/pinned" : "/fill/kernel"),
          "at least 0.8");
  return gpu ? AddGpuTransports(subject) : absl::OkStatus();
}

}  // namespace

absl::Status AddServiceCases() {
  const int threads = static_cast<int>(std::thread::hardware_concurrency());
  GAMMAD_ASSIGN_OR_RETURN(
      Devices devices,
      FindDevices({.automatic = true}, {.cpu_threads = threads}));
  GAMMAD_ASSIGN_OR_RETURN(const auto constant,
                          Daemon::Start("gammad_constant_server"));
  AddStream("constant/grpc", constant, kStreamCount,
            {.transport = Transport::kGrpc});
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
    GAMMAD_ASSIGN_OR_RETURN(
        auto daemon, Daemon::Start("gammad", {"--devices", info.id, "--threads",
                                              absl::StrCat(threads)}));
    const auto subject = std::make_shared<Subject>(
        Subject{std::move(device), *std::move(proof), std::move(daemon)});
    AddSummaries(subject);
    GAMMAD_RETURN_IF_ERROR(AddFill(subject));
    GAMMAD_RETURN_IF_ERROR(AddTransports(*subject));
    AddSharingCases(subject->id(), subject->daemon, constant);
    if (!info.is_gpu()) AddClientCases(subject->daemon);
    AddNote([subject] {
      return absl::StrCat("Its daemon's peak memory: ",
                          subject->daemon->PeakMemory());
    });
  }
  return absl::OkStatus();
}

}  // namespace gammad::bench
