// The first healthy device of each backend: its kernels on all its queues with
// nothing around them, and the same work through a daemon.
#include <atomic>
#include <memory>
#include <set>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "engine/checks/tested_queues.h"
#include "kernels/exact/exact.h"
#include "kernels/summaries/binning.h"
#include "server/pool/pool.h"
#include "tests/bench/bench.h"
#include "tests/bench/daemon.h"
#include "tests/support/consumer.h"
#include "tests/support/gamma_spec.h"

namespace gammad::bench {
namespace {

constexpr std::array kGpuPeers = {"pytorch-gpu", "cupy-philox", "cupy-xorwow",
                                  "jax"};

struct Subject {
  std::unique_ptr<Device> device;
  TestedQueues tested;
  std::shared_ptr<Daemon> daemon;

  const std::string& id() const { return device->info().id; }
  std::string kernel() const { return id() + "-kernel"; }
  QueueLimits limits() const { return tested.queues.front()->limits(); }
};

// Runs slices 0 to count - 1, each on the next queue that is free.
absl::Status OnAllQueues(
    const Subject& subject, uint64_t count,
    const std::function<absl::Status(size_t, uint64_t)>& run) {
  std::atomic<uint64_t> next = 0;
  std::vector<absl::Status> statuses(subject.tested.queues.size());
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

// `rest` is a case's name from its first slash on.
std::vector<std::string> OfGpuPeers(const std::string& rest) {
  std::vector<std::string> names(kGpuPeers.begin(), kGpuPeers.end());
  for (std::string& name : names) name += rest;
  return names;
}

void AddSummaries(const std::shared_ptr<Subject>& subject) {
  const uint64_t slice = subject->limits().slice_blocks * kBlockSize;
  const uint64_t slices = subject->tested.queues.size() *
                          (subject->device->info().is_gpu() ? 64 : 256);
  const bool gpu = subject->device->info().is_gpu();
  const auto add =
      [&](const char* work, double shape,
          const std::function<absl::Status(Queue&, const KernelJob&)>& run) {
        AddCase(CaseName(subject->kernel(), work, Dtype::kF64, shape),
                slices * slice, [=, job = GammaJob({.shape = shape})] {
                  return OnAllQueues(
                      *subject, slices, [&](size_t queue, uint64_t i) {
                        return run(*subject->tested.queues[queue],
                                   SliceOf(job, i * slice, slice));
                      });
                });
      };
  // The cases of one thread cover the rest on a CPU.
  for (const double shape :
       gpu ? std::vector{0.5, 1.1644, kShape, 10.076} : std::vector{kShape}) {
    add("moments", shape, [](Queue& queue, const KernelJob& job) {
      return queue.Reduce(job).status();
    });
  }
  if (gpu) {
    add("histogram", kShape,
        [binning =
             MakeBinning(EqualProbabilityEdges(ToWork({.shape = kShape}), 1024))
                 .value()](Queue& queue, const KernelJob& job) {
          return queue.Histogram(job, *binning).status();
        });
  }
  const std::string kernel = CaseName(subject->kernel(), "moments");
  const std::string served = CaseName(subject->id(), "moments");
  const std::string histogram = CaseName(subject->id(), "histogram");
  Compare(served, {kernel}, "at least 0.9; aim 0.98");
  Compare(histogram, {served}, "at least 0.4");
  if (!gpu) return;
  Compare(served, OfGpuPeers(CaseName("", "moments")), "at least 5");
  Compare(histogram, OfGpuPeers(CaseName("", "histogram")));
}

absl::Status AddFills(const std::shared_ptr<Subject>& subject,
                      const std::shared_ptr<Daemon>& constant) {
  const bool gpu = subject->device->info().is_gpu();
  // Too large for a GPU's cache, and small enough for a CPU's.
  const uint64_t slice =
      gpu ? subject->limits().slice_blocks * kBlockSize / 4 : 1 << 17;
  const uint64_t slices = subject->tested.queues.size() * 64;
  std::vector<Buffer> buffers(subject->tested.queues.size());
  for (Buffer& buffer : buffers) {
    GAMMAD_ASSIGN_OR_RETURN(
        buffer,
        subject->device->Allocate(Memory::kDevice, slice * sizeof(double)));
  }
  const auto fill = [&](Dtype dtype, double shape) -> Action {
    return [=, job = GammaJob({.shape = shape, .dtype = dtype})] {
      return OnAllQueues(*subject, slices, [&](size_t queue, uint64_t i) {
        return subject->tested.queues[queue]->Fill(
            SliceOf(job, i * slice, slice), {Memory::kDevice, buffers[queue]});
      });
    };
  };
  const auto add = [&](Dtype dtype, double shape, const char* target) {
    const std::string name = CaseName(subject->kernel(), "fill", dtype, shape);
    AddCase(name, slices * slice, fill(dtype, shape));
    if (gpu)
      Compare(name, OfGpuPeers(CaseName("", "fill", dtype, shape)), target);
  };
  // The cases of one thread cover a CPU's shapes and dtypes.
  if (!gpu) {
    add(Dtype::kF64, kShape, "");
    AddTransportCases(subject->id(), subject->daemon, constant, slices * slice,
                      fill(Dtype::kF64, kShape));
    return absl::OkStatus();
  }
  for (const double shape : kShapes) {
    add(Dtype::kF64, shape, "at least 4");
    add(Dtype::kF32, shape, "at least 2; aim 5");
  }
  add(Dtype::kF16, kShape, "");
  add(Dtype::kBf16, kShape, "");
  Compare(CaseName(subject->kernel(), "fill"), OfGpuPeers("/write/f64"),
          "aim 0.8");
  return absl::OkStatus();
}

void AddStream(const std::string& name, const std::shared_ptr<Daemon>& daemon,
               const SampleOptions& options) {
  AddCase({name, [=](uint64_t count) {
             return Drain(daemon->client(), {.shape = kShape, .count = count},
                          options);
           }});
}

// Batches in the GPU's memory, and copies of one to pinned memory.
absl::Status AddGpuTransports(const Subject& subject) {
  const std::string& id = subject.id();
  GAMMAD_ASSIGN_OR_RETURN(const NodeReport node,
                          subject.daemon->client().ListDevices());
  GAMMAD_ASSIGN_OR_RETURN(const std::shared_ptr<Consumer> consumer,
                          Consumer::Open(node.devices.front()));
  AddStream(CaseName(id, "device"), subject.daemon,
            {.batch = 1 << 25, .device = consumer->target()});
  Compare(CaseName(id, "device"), {CaseName(subject.kernel(), "fill")},
          "at least 0.8");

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

absl::Status AddServed(const Subject& subject) {
  const std::string& id = subject.id();
  const Client& client = subject.daemon->client();
  for (Case& one : ServiceCases(client, id, true)) AddCase(std::move(one));
  for (Case& one : CountCases(client, id, 10'000'000'000))
    AddCase(std::move(one));
  const bool gpu = subject.device->info().is_gpu();
  Compare(CaseName(id, "grpc"), {"constant/grpc"},
          gpu ? "at least 0.9" : "at least 0.6");
  Compare(CaseName(id, "shm"),
          {gpu ? id + "/copy/pinned" : CaseName(subject.kernel(), "fill")},
          "at least 0.8");
  return gpu ? AddGpuTransports(subject) : absl::OkStatus();
}

absl::Status AddThreadScaling() {
  for (const std::string threads : {"1", "2"}) {
    GAMMAD_ASSIGN_OR_RETURN(
        const auto daemon,
        Daemon::Start("gammad", {"--devices=cpu", "--threads", threads}));
    AddCase(
        {CaseName("threads-" + threads, "moments"), [daemon](uint64_t count) {
           return daemon->client()
               .Moments({.shape = kShape, .count = count})
               .status();
         }});
  }
  Compare(CaseName("threads-2", "moments"), {CaseName("threads-1", "moments")},
          "at least 1.8");
  return absl::OkStatus();
}

}  // namespace

absl::Status AddServiceCases() {
  const int threads = static_cast<int>(std::thread::hardware_concurrency());
  GAMMAD_ASSIGN_OR_RETURN(
      Devices devices,
      FindDevices({.automatic = true}, {.cpu_threads = threads}));
  GAMMAD_ASSIGN_OR_RETURN(const auto constant,
                          Daemon::Start("gammad_constant_server"));
  AddStream("constant/grpc", constant, {.transport = Transport::kGrpc});
  GAMMAD_RETURN_IF_ERROR(AddThreadScaling());
  const bool has_gpu = std::ranges::any_of(
      devices, [](const auto& device) { return device->info().is_gpu(); });
  for (const char* peer : kGpuPeers) {
    if (has_gpu) {
      AddPythonPeer(peer);
    } else {
      AddFact(peer, absl::NotFoundError("there is no GPU"));
    }
  }
  std::set<std::string> backends;
  for (auto& device : devices) {
    const DeviceInfo& info = device->info();
    if (backends.contains(info.backend)) continue;
    absl::StatusOr<TestedQueues> tested = OpenTestedQueues(*device);
    AddFact(info.id,
            absl::StrCat(info.name, tested.ok() ? "" : "; not measured: ",
                         tested.status().message()));
    if (!tested.ok()) continue;
    backends.insert(info.backend);
    GAMMAD_ASSIGN_OR_RETURN(
        auto daemon, Daemon::Start("gammad", {"--devices", info.id, "--threads",
                                              absl::StrCat(threads)}));
    const auto subject = std::make_shared<Subject>(
        Subject{std::move(device), *std::move(tested), std::move(daemon)});
    AddSummaries(subject);
    GAMMAD_RETURN_IF_ERROR(AddFills(subject, constant));
    GAMMAD_RETURN_IF_ERROR(AddServed(*subject));
    AddSharingCases(subject->id(), subject->daemon, constant);
    if (!info.is_gpu()) AddClientCases(subject->daemon);
    AddFact(subject->id() + "/peak_memory",
            [subject] { return subject->daemon->PeakMemory(); });
  }
  return absl::OkStatus();
}

}  // namespace gammad::bench
