#include "engine/in_process/gpu.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "common/never_freed.h"
#include "engine/gpu/gpu_device.h"
#include "engine/tested_queues.h"
#include "kernels/elements.h"

namespace gammad {
namespace {

absl::StatusOr<Lender> LenderOf(DeviceQueue::Kind kind) {
#if GAMMAD_WITH_CUDA
  if (kind == DeviceQueue::Kind::kCuda) return CudaLender();
#endif
#if GAMMAD_WITH_LEVEL_ZERO
  if (kind == DeviceQueue::Kind::kLevelZero) return LevelZeroLender();
  if (kind == DeviceQueue::Kind::kSycl) return SyclLender();
#endif
  return absl::UnimplementedError(absl::StrCat(
      "this build of gammad leaves out ",
      kind == DeviceQueue::Kind::kCuda ? "NVIDIA" : "Intel", " GPUs"));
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
  GAMMAD_ASSIGN_OR_RETURN(const Lender lender, LenderOf(queue.kind));
  GAMMAD_ASSIGN_OR_RETURN(const ContextKey key, lender.identify(queue));
  KnownContexts& known = KnownContexts::Get();
  const absl::MutexLock lock(&known.mutex);
  std::shared_ptr<CallersGpu>& gpu = known.gpus[{queue.kind, key}];
  if (gpu == nullptr) {
    GAMMAD_ASSIGN_OR_RETURN(auto borrowed, lender.borrow(queue));
    gpu = std::make_shared<CallersGpu>(std::move(borrowed));
  }
  return gpu;
}

absl::Status CallersGpu::Release(const DeviceQueue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(const Lender lender, LenderOf(queue.kind));
  GAMMAD_ASSIGN_OR_RETURN(const ContextKey key, lender.identify(queue));
  KnownContexts& known = KnownContexts::Get();
  const absl::MutexLock lock(&known.mutex);
  known.gpus.erase({queue.kind, key});
  return absl::OkStatus();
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
  return {status.code(),
          absl::StrCat(id(), " (", borrowed_->info().name, ")",
                       absl::IsDataLoss(status) ? " failed its self-test" : "",
                       ": ", status.message())};
}

absl::Status CallersGpu::Prepare(DistributionNumber distribution) {
  GAMMAD_RETURN_IF_ERROR(Named(Require(InStreamModule(distribution, false))));
  return Named(Require(InStreamModule(distribution, true)));
}

absl::Status CallersGpu::Require(Module module) {
  const auto verdict = [&]() -> std::optional<absl::Status> {
    const absl::MutexLock lock(&launch_mutex_);
    const auto found = verdicts_.find(module);
    return found == verdicts_.end() ? std::nullopt
                                    : std::optional(found->second);
  };
  if (const auto known = verdict()) return *known;
  const absl::MutexLock lock(&own_mutex_);
  if (const auto known = verdict()) return *known;
  const auto outside = borrowed_->StepOutOfCapture();
  absl::Status status = Test(module);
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
  const Module module = InStreamModuleOf(strided);
  GAMMAD_RETURN_IF_ERROR(Named(Require(module)));
  void* const queue = options.queue.handle;
  return Named(ForEachLaunch(strided, [&](const StridedWork& launch) {
    const uint64_t first = launch.work.offset - strided.work.offset;
    const InStreamPointers pointers = {
        static_cast<std::byte*>(out) + first * SampleBytes(launch.work),
        options.device_seed, options.device_offset};
    return options.checked.value_or(false)
               ? LaunchAndCheck(module, launch, first, queue, pointers)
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
  // This refuses a queue that is being captured, before anything is added to
  // it.
  GAMMAD_RETURN_IF_ERROR(borrowed_->Await(queue));
  const absl::MutexLock lock(&own_mutex_);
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

  if (launch.work.width != 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        "row ", first + bad, ": ", launch.work.NameOf(0),
        " must be finite and at least 0, and not only zeros",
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
    values[k] = WidenElement(host, array.dtype);
    arrays[k] = &values[k];
  }
  GAMMAD_RETURN_IF_ERROR(ValidateElements(launch.work, arrays, 1, first + bad));
  return absl::InvalidArgumentError(
      "device_offset takes the samples' indices past 2^56");
}

absl::Status CallersGpu::InSlices(
    const Work& work, Operation operation, const Progress& progress,
    absl::FunctionRef<absl::Status(Queue&, const KernelJob&)> use) {
  GAMMAD_RETURN_IF_ERROR(PrepareCpu(work.distribution));
  const auto outside = borrowed_->StepOutOfCapture();
  const absl::MutexLock lock(&summary_mutex_);
  if (summary_queue_ == nullptr) {
    DeviceInfo info = borrowed_->info();
    info.queues = 1;
    if (device_ == nullptr) {
      device_ = NewGpuDevice(
          std::move(info), [context = borrowed_->context()] { return context; },
          {.hang_timeout = absl::Minutes(10)});
    }
    const std::array first = {Module{work.distribution, operation}};
    GAMMAD_ASSIGN_OR_RETURN(
        TestedQueues tested,
        OpenTestedQueues(*device_, std::make_shared<WantedModules>(first)));
    summary_queue_ = std::move(tested.queues.front());
  }
  const KernelJob job = JobFor(work);
  for (uint64_t done = 0, count = 0; done < job.count; done += count) {
    if (done != 0 && progress && !progress(done)) return CancelledByCaller();
    count = FirstNodeCount(job.offset + done, job.count - done,
                           summary_queue_->limits().BlocksOf(job));
    absl::Status status =
        use(*summary_queue_, SliceOf(job, job.offset + done, count));
    if (status.ok()) continue;
    summary_queue_.reset();
    return status;
  }
  return absl::OkStatus();
}

absl::StatusOr<MomentsState> CallersGpu::Moments(const Work& work,
                                                 const Progress& progress) {
  MomentsState state;
  GAMMAD_RETURN_IF_ERROR(Named(InSlices(
      work, Operation::kMoments, progress,
      [&](Queue& queue, const KernelJob& slice) {
        GAMMAD_ASSIGN_OR_RETURN(const Summary summary, queue.Reduce(slice));
        return state.Append({slice.offset, summary});
      })));
  return state;
}

absl::StatusOr<std::vector<uint64_t>> CallersGpu::Histogram(
    const Work& work, const Binning& binning, const Progress& progress) {
  std::vector<uint64_t> counts(binning.edge_count + 1);
  GAMMAD_RETURN_IF_ERROR(Named(InSlices(
      work, Operation::kHistogram, progress,
      [&](Queue& queue, const KernelJob& slice) {
        GAMMAD_ASSIGN_OR_RETURN(const auto own,
                                queue.Histogram(slice, binning));
        std::ranges::transform(counts, own, counts.begin(), std::plus());
        return absl::OkStatus();
      })));
  return counts;
}

absl::StatusOr<SlotTotals> CallersGpu::Tally(const Work& work,
                                             const TallyPlan& plan,
                                             const Progress& progress) {
  TallySum sum(plan);
  GAMMAD_RETURN_IF_ERROR(Named(InSlices(
      work, Operation::kTally, progress,
      [&](Queue& queue, const KernelJob& slice) {
        GAMMAD_ASSIGN_OR_RETURN(const SlotTotals own, queue.Tally(slice, plan));
        return sum.Add(own);
      })));
  return sum.totals();
}

}  // namespace gammad
