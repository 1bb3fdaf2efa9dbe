#include "engine/in_process/gpu.h"

#include <algorithm>
#include <tuple>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/never_freed.h"
#include "common/suspect_period.h"
#include "engine/checks/good_checks.h"
#include "engine/checks/tested_queues.h"
#include "engine/gpu/gpu_device.h"
#include "engine/in_process/models.h"
#include "engine/summaries/slicing.h"
#include "kernels/work/elements.h"

namespace gammad {
namespace {

absl::StatusOr<Borrower> BorrowerOf(DeviceQueue::Kind kind) {
#if GAMMAD_WITH_CUDA
  if (kind == DeviceQueue::Kind::kCuda) return CudaBorrower();
#endif
#if GAMMAD_WITH_HIP
  if (kind == DeviceQueue::Kind::kHip) return HipBorrower();
#endif
#if GAMMAD_WITH_LEVEL_ZERO
  if (kind == DeviceQueue::Kind::kLevelZero) return LevelZeroBorrower();
  if (kind == DeviceQueue::Kind::kSycl) return SyclBorrower();
#endif
  return absl::UnimplementedError(
      absl::StrCat("this build of gammad leaves out ",
                   kind == DeviceQueue::Kind::kCuda  ? "NVIDIA"
                   : kind == DeviceQueue::Kind::kHip ? "AMD"
                                                     : "Intel",
                   " GPUs; install it again with `deploy/quickstart.sh "
                   "--rootless`, which brings their compilers"));
}

// Words that go after a device's name.
absl::Status OfSelfTest(const absl::Status& status) {
  if (!absl::IsDataLoss(status)) return status;
  return absl::DataLossError(
      absl::StrCat("failed its self-test: ", status.message()));
}

constexpr KernelId kNextReplay = {kGamma, Kernel::kNextReplay};

absl::Status LaunchNextReplay(CommandStream& stream, const CallersQueue& on,
                              uint64_t* words, uint64_t seed) {
  GAMMAD_RETURN_IF_ERROR(stream.Load(kNextReplay).status());
  return stream.Launch(on, kNextReplay, 1,
                       std::array{KernelArgument(words), KernelArgument(seed),
                                  KernelArgument(kLeap)});
}

// It is never destroyed, since at the process's end the drivers may be gone.
struct KnownContexts {
  static KnownContexts& Get() {
    static auto* const known = new KnownContexts;
    return *known;
  }

  absl::Mutex mutex;
  std::map<std::pair<DeviceQueue::Kind, ContextKey>,
           std::shared_ptr<CallersGpu>>
      gpus ABSL_GUARDED_BY(mutex);
};

}  // namespace

absl::StatusOr<std::shared_ptr<CallersGpu>> CallersGpu::Of(
    const DeviceQueue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(const Borrower borrower, BorrowerOf(queue.kind));
  GAMMAD_ASSIGN_OR_RETURN(const ContextKey key, borrower.identify(queue));
  KnownContexts& known = KnownContexts::Get();
  const absl::MutexLock lock(&known.mutex);
  std::shared_ptr<CallersGpu>& gpu = known.gpus[{queue.kind, key}];
  if (gpu == nullptr) {
    GAMMAD_ASSIGN_OR_RETURN(auto borrowed, borrower.borrow(queue));
    gpu = std::make_shared<CallersGpu>(std::move(borrowed));
  }
  return gpu;
}

absl::Status CallersGpu::Release(const DeviceQueue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(const Borrower borrower, BorrowerOf(queue.kind));
  GAMMAD_ASSIGN_OR_RETURN(const ContextKey key, borrower.identify(queue));
  KnownContexts& known = KnownContexts::Get();
  const absl::MutexLock lock(&known.mutex);
  const auto entry = known.gpus.extract({queue.kind, key});
  if (!entry || entry.mapped() == nullptr) return absl::OkStatus();
  CallersGpu& gpu = *entry.mapped();
  const absl::MutexLock own_lock(&gpu.own_mutex_);
  return gpu.Named(gpu.FinishProbe());
}

// Commands that hang may yet write to their memory.
CallersGpu::~CallersGpu() {
  if (own_ != nullptr && !own_->stream->Finished().value_or(true))
    NeverFreed(own_.release());
}

absl::Status CallersGpu::Named(const absl::Status& status) const {
  if (status.ok() || absl::IsInvalidArgument(status) ||
      absl::IsCancelled(status))
    return status;
  return {status.code(), absl::StrCat(id(), " (", borrowed_->info().name,
                                      absl::IsDataLoss(status) ? ") " : "): ",
                                      status.message())};
}

absl::Status CallersGpu::Prepare(DistributionNumber distribution) {
  GAMMAD_RETURN_IF_ERROR(Named(Require(InStreamModule(distribution, false))));
  GAMMAD_RETURN_IF_ERROR(Named(Require(InStreamModule(distribution, true))));
  if (HasListedFill(distribution))
    GAMMAD_RETURN_IF_ERROR(Named(Require(ScatteredModule(distribution))));
  // Only these may refuse to load a kernel while a graph is captured.
  const std::string& backend = borrowed_->info().backend;
  if (backend != "cuda" && backend != "hip") return absl::OkStatus();
  const auto outside = borrowed_->StepOutOfCapture();
  const absl::MutexLock lock(&own_mutex_);
  return Named(ReadyForReplays());
}

absl::Status CallersGpu::Require(Module module) {
  const auto verdict = [&]() -> std::optional<absl::Status> {
    const absl::MutexLock lock(&launch_mutex_);
    if (!fault_.ok()) return fault_;
    const auto found = verdicts_.find(module);
    return found == verdicts_.end() ? std::nullopt
                                    : std::optional(found->second);
  };
  if (const auto known = verdict()) return *known;
  const absl::MutexLock lock(&own_mutex_);
  if (const auto known = verdict()) return *known;
  const auto outside = borrowed_->StepOutOfCapture();
  GAMMAD_RETURN_IF_ERROR(FinishProbe());
  absl::Status status = OfSelfTest(Test(module));
  // The test counts as the first probe.
  probes_.Pick(SamplerOf(module), 1);
  passed_[module] = {};
  const absl::MutexLock launch_lock(&launch_mutex_);
  if (status.ok()) status = launcher_->Load(SamplerOf(module)).status();
  // Memory that is short now may be there later, and a capture will end.
  if (absl::IsResourceExhausted(status) || absl::IsInvalidArgument(status))
    return status;
  return verdicts_[module] = status;
}

absl::Status CallersGpu::Test(Module module) {
  if (!borrowed_->info().unusable.empty())
    return absl::FailedPreconditionError(borrowed_->info().unusable);
  if (own_ == nullptr) {
    GpuContext& context = *borrowed_->context();
    GAMMAD_ASSIGN_OR_RETURN(auto launcher,
                            context.NewStream(Conversions::kSoftware));
    GAMMAD_ASSIGN_OR_RETURN(own_, PrivateStream::Open(context));
    const absl::MutexLock lock(&launch_mutex_);
    launcher_ = std::move(launcher);
  }
  return TestInStream(*own_, module);
}

absl::Status CallersGpu::Condemn(const absl::Status& status) {
  if (!absl::IsDataLoss(status)) return status;
  const absl::MutexLock lock(&launch_mutex_);
  const absl::Time now = absl::Now();
  const absl::Time since = now - std::min(SuspectFor(status), age_.Elapsed());
  fault_.Update(absl::DataLossError(absl::StrCat(
      "is faulty: ", status.message(), "; ", SuspectPeriod(since, now))));
  return fault_;
}

absl::Status CallersGpu::Fault() {
  const absl::MutexLock lock(&launch_mutex_);
  return fault_;
}

absl::Status CallersGpu::JudgeProbe() {
  const Probe probe = *std::exchange(probe_, std::nullopt);
  if (probe.Matches(*own_)) {
    passed_[probe.module] = probe_age_;
    return absl::OkStatus();
  }
  absl::Status failure = Differs(SamplerOf(probe.module));
  SetSuspectSince(passed_[probe.module], failure);
  return Condemn(failure);
}

// Before any other use of the private stream.
absl::Status CallersGpu::FinishProbe() {
  if (!probe_) return absl::OkStatus();
  GAMMAD_RETURN_IF_ERROR(own_->Await());
  return JudgeProbe();
}

absl::Status CallersGpu::Watch(Module module) {
  if (!own_mutex_.TryLock()) return absl::OkStatus();
  const absl::Cleanup unlock = [this]() ABSL_NO_THREAD_SAFETY_ANALYSIS {
    own_mutex_.Unlock();
  };
  // One call starts a probe, and a later one judges it. Neither waits.
  if (probe_) {
    const auto outside = borrowed_->StepOutOfCapture();
    GAMMAD_ASSIGN_OR_RETURN(const bool finished, own_->stream->Finished());
    return finished ? JudgeProbe() : absl::OkStatus();
  }
  if (!probes_.Pick(SamplerOf(module), 1)) return absl::OkStatus();
  const auto outside = borrowed_->StepOutOfCapture();
  probe_age_ = {};
  GAMMAD_ASSIGN_OR_RETURN(probe_, Probe::Start(*own_, module));
  return absl::OkStatus();
}

// The first two words of each page test the kernel.
absl::Status CallersGpu::ReadyForReplays() {
  constexpr size_t kWords = 8192;
  if (replay_words_left_ > 2) return absl::OkStatus();
  GAMMAD_RETURN_IF_ERROR(FinishProbe());
  {
    const absl::MutexLock lock(&launch_mutex_);
    GAMMAD_RETURN_IF_ERROR(launcher_->Load(kNextReplay).status());
  }
  GAMMAD_ASSIGN_OR_RETURN(const Buffer page,
                          borrowed_->context()->Allocate(
                              Memory::kDevice, kWords * sizeof(uint64_t)));
  replay_pages_.push_back(page);
  auto* const words = reinterpret_cast<uint64_t*>(page.get());
  auto* const fetched = reinterpret_cast<uint64_t*>(own_->host.get());
  CommandStream& stream = *own_->stream;
  const uint64_t seed = DrawSeed();
  GAMMAD_RETURN_IF_ERROR(stream.Zero(words, kWords * sizeof(uint64_t)));
  for (int replay = 0; replay < 3; ++replay)
    GAMMAD_RETURN_IF_ERROR(LaunchNextReplay(stream, std::nullopt, words, seed));
  GAMMAD_RETURN_IF_ERROR(stream.CopyToHost(fetched, words, sizeof(uint64_t)));
  GAMMAD_RETURN_IF_ERROR(own_->Await());
  if (*fetched != seed + 2 * kLeap)
    return OfSelfTest(absl::DataLossError("a wrong seed for a graph's replay"));
  replay_words_left_ = kWords;
  return absl::OkStatus();
}

// Records a launch that leaves seed + r * kLeap in a word, at replay r from 0.
absl::StatusOr<const uint64_t*> CallersGpu::SeedForEachReplay(void* queue,
                                                              uint64_t seed) {
  const auto outside = borrowed_->StepOutOfCapture();
  const absl::MutexLock lock(&own_mutex_);
  GAMMAD_RETURN_IF_ERROR(ReadyForReplays());
  replay_words_left_ -= 2;
  uint64_t* const words =
      reinterpret_cast<uint64_t*>(replay_pages_.back().get()) +
      replay_words_left_;
  const absl::MutexLock launch_lock(&launch_mutex_);
  GAMMAD_RETURN_IF_ERROR(LaunchNextReplay(*launcher_, queue, words, seed));
  return words;
}

absl::Status CallersGpu::CheckArrays(const StridedWork& strided,
                                     const void* out,
                                     const FillOptions& options) const {
  const auto check = [&](const char* name, const void* address, uint64_t steps,
                         size_t size) {
    if (address == nullptr) return absl::OkStatus();
    if ((reinterpret_cast<uintptr_t>(address) | steps) % size != 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          name, " is not aligned for its elements of ", size, " bytes"));
    }
    if (options.trust_addresses ||
        borrowed_->CanReach(options.queue.handle, address))
      return absl::OkStatus();
    return absl::InvalidArgumentError(
        absl::StrCat(name, " is not in memory that ", id(), " can use"));
  };
  const Work& work = strided.work;
  GAMMAD_RETURN_IF_ERROR(check("out", out, 0, SizeOf(work.dtype)));
  GAMMAD_RETURN_IF_ERROR(check("device_seed", options.device_seed, 0, 8));
  GAMMAD_RETURN_IF_ERROR(check("device_offset", options.device_offset, 0, 8));
  GAMMAD_RETURN_IF_ERROR(check("at", strided.indices, 0, 8));
  if (IndicesOverlap(strided, out))
    return absl::InvalidArgumentError(
        "out shares memory with the indices; use a copy");
  for (size_t k = 0; k < kMostOperands; ++k) {
    const StridedArray& array = strided.arrays[k];
    if (array.data == nullptr) continue;
    uint64_t steps = array.component_stride;
    for (const int64_t stride : array.strides) steps |= stride;
    GAMMAD_RETURN_IF_ERROR(
        check(work.NameOf(k), array.data, steps, SizeOf(array.dtype)));
    if (Overlaps(strided, k, out)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "out shares memory with ", work.NameOf(k),
          ", which a GPU reads again after it has written; use a copy"));
    }
  }
  return absl::OkStatus();
}

absl::Status CallersGpu::Fill(const StridedWork& strided, void* out,
                              const FillOptions& options) {
  if (strided.work.count == 0) return absl::OkStatus();
  GAMMAD_RETURN_IF_ERROR(CheckArrays(strided, out, options));
  if (strided.work.model) return FillFromModel(strided.work, out, options);
  const Module module = InStreamModuleOf(strided);
  GAMMAD_RETURN_IF_ERROR(Named(Require(module)));
  GAMMAD_RETURN_IF_ERROR(Named(Watch(module)));
  void* const queue = options.queue.handle;
  const bool checked = options.checked.value_or(false);
  const uint64_t* seed = options.device_seed;
  if (borrowed_->IsRecording(queue)) {
    if (checked)
      return absl::InvalidArgumentError(
          "a checked fill waits for its queue, so it cannot be captured in a "
          "graph");
    if (!options.is_placed_on_device() && !strided.is_addressed &&
        InfoOf(module.distribution).kind != Kind::kFunction) {
      const auto word = SeedForEachReplay(queue, strided.work.seed);
      if (!word.ok()) return Named(word.status());
      seed = *word;
    }
  }
  return Named(ForEachLaunch(strided, [&](const StridedWork& launch) {
    const uint64_t first = launch.work.offset - strided.work.offset;
    const InStreamPointers pointers = {
        static_cast<std::byte*>(out) + first * SampleBytes(launch.work), seed,
        options.device_offset};
    return checked ? LaunchAndCheck(module, launch, first, queue, pointers)
                   : Launch(module, launch, queue, pointers);
  }));
}

absl::Status CallersGpu::Launch(Module module, const StridedWork& launch,
                                void* queue, const InStreamPointers& pointers) {
  const absl::MutexLock lock(&launch_mutex_);
  return LaunchStrided(*launcher_, queue, module, launch, pointers);
}

// `first` is the index of the launch's first element in the whole result.
absl::Status CallersGpu::LaunchAndCheck(Module module,
                                        const StridedWork& launch,
                                        uint64_t first, void* queue,
                                        InStreamPointers pointers) {
  const auto outside = borrowed_->StepOutOfCapture();
  GAMMAD_RETURN_IF_ERROR(borrowed_->Await(queue));
  const absl::MutexLock lock(&own_mutex_);
  GAMMAD_RETURN_IF_ERROR(FinishProbe());
  PrivateStream& own = *own_;
  CommandStream& stream = *own.stream;
  std::byte* const host = own.host.get();
  const auto fetch = [&](const void* from, size_t bytes) {
    const absl::Status copied = stream.CopyToHost(host, from, bytes);
    return copied.ok() ? own.Await() : copied;
  };
  pointers.first_bad = reinterpret_cast<uint32_t*>(own.device.get());
  GAMMAD_RETURN_IF_ERROR(stream.Zero(pointers.first_bad, sizeof(uint32_t)));
  GAMMAD_RETURN_IF_ERROR(own.Await());
  GAMMAD_RETURN_IF_ERROR(Launch(module, launch, queue, pointers));
  GAMMAD_RETURN_IF_ERROR(borrowed_->Await(queue));
  GAMMAD_RETURN_IF_ERROR(fetch(pointers.first_bad, sizeof(uint32_t)));
  const uint32_t bad = ~*reinterpret_cast<uint32_t*>(host);
  if (bad == ~uint32_t{0}) return absl::OkStatus();

  if (launch.indices != nullptr) {
    GAMMAD_RETURN_IF_ERROR(
        fetch(launch.indices + launch.work.offset + bad, sizeof(uint64_t)));
    GAMMAD_RETURN_IF_ERROR(
        CheckListed({reinterpret_cast<uint64_t*>(host), 1}, first + bad));
  }
  if (launch.work.width != 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        "row ", first + bad, ": ", launch.work.NameOf(0),
        " must be finite and at least 0, ",
        InfoOf(module.distribution).has_counts()
            ? absl::StrCat("and add up to 1, and n must be ",
                           kTrialsOfARow.text)
            : "and not only zeros",
        pointers.offset != nullptr
            ? ", and device_offset must keep the indices below 2^56"
            : ""));
  }
  std::array<double, kMostOperands> values = {};
  cpu::Arrays arrays = {};
  for (size_t k = 0; k < kMostOperands; ++k) {
    const StridedArray& array = launch.arrays[k];
    if (array.data == nullptr) continue;
    GAMMAD_RETURN_IF_ERROR(
        fetch(array.data + PlaceOf(launch, k, bad), SizeOf(array.dtype)));
    values[k] = Widen(array.dtype, host, 0);
    arrays[k] = &values[k];
  }
  GAMMAD_RETURN_IF_ERROR(ValidateElements(launch.work, arrays, 1, first + bad));
  return absl::InvalidArgumentError(
      "device_offset takes the samples' indices past 2^56");
}

absl::Status CallersGpu::OpenSummaryQueue() {
  if (summary_queue_ != nullptr) return absl::OkStatus();
  if (device_ == nullptr) {
    DeviceInfo info = borrowed_->info();
    info.queues = 1;
    device_ = NewGpuDevice(std::move(info),
                           [context = borrowed_->context()] { return context; },
                           {.hang_timeout = absl::Minutes(10)});
  }
  // This one settles the conversions. Any other is tested at its first use.
  constexpr std::array kFirst = {Module{kGamma, Operation::kMoments}};
  absl::StatusOr<TestedQueues> tested =
      OpenTestedQueues(*device_, std::make_shared<WantedModules>(kFirst));
  GAMMAD_RETURN_IF_ERROR(OfSelfTest(tested.status()));
  summary_queue_ = std::move(tested->queues.front());
  summary_queue_->StartChecking();
  return absl::OkStatus();
}

absl::Status CallersGpu::Summarize(Accumulator& sum, const Progress& progress) {
  const Work& work = sum.work();
  if (work.width > kMaxElements)
    return absl::InvalidArgumentError(
        absl::StrCat("the width is ", work.width,
                     "; a GPU summarizes rows of at most ", kMaxElements));
  return OnSummaryQueue([&](auto queues) {
    return Accumulate(sum, work.range(), queues[0]->limits().slice_blocks,
                      queues, id(), progress);
  });
}

// The host follows a model's loops and hears of its failures, so this waits.
absl::Status CallersGpu::FillFromModel(const Work& work, void* out,
                                       const FillOptions& options) {
  if (borrowed_->IsRecording(options.queue.handle) ||
      options.is_placed_on_device())
    return absl::InvalidArgumentError(
        "a model waits for its queue, so it cannot be captured in a graph, or "
        "take its seed or offset from the device");
  return OnSummaryQueue([&](auto queues) {
    GAMMAD_RETURN_IF_ERROR(borrowed_->Await(options.queue.handle));
    return gammad::FillFromModel(work, out, queues, options.progress);
  });
}

absl::Status CallersGpu::OnSummaryQueue(
    absl::FunctionRef<absl::Status(std::span<const std::unique_ptr<Queue>>)>
        use) {
  GAMMAD_RETURN_IF_ERROR(Named(Fault()));
  const auto outside = borrowed_->StepOutOfCapture();
  const absl::MutexLock lock(&summary_mutex_);
  GAMMAD_RETURN_IF_ERROR(Named(OpenSummaryQueue()));
  const absl::Status status = use({&summary_queue_, 1});
  // To free it waits for every stream, and a faulty device needs no other.
  if (!status.ok() && !absl::IsDataLoss(status) && !absl::IsCancelled(status) &&
      !absl::IsInvalidArgument(status))
    summary_queue_.reset();
  return Named(Condemn(status));
}

}  // namespace gammad
