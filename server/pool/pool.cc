#include "server/pool/pool.h"

#include <sys/prctl.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "engine/checks/tested_queues.h"
#include "engine/in_process/cpu.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

// GPUs are checked against the CPU's kernel, even where it serves no request.
// The other distributions are tested at their first use.
absl::Status CheckCpuKernel() {
  const absl::Status status = PrepareCpu(kGamma);
  if (status.ok()) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat("the CPU fails its self-test, so no device can be trusted: ",
                   status.message()));
}

}  // namespace

void LogNote(const std::string& note) { spdlog::info("{}", note); }

Pool::Pool(Devices devices, PoolOptions options)
    : devices_(std::move(devices)),
      options_(std::move(options)),
      admission_(options_.total, options_.each_tenant),
      scheduler_(devices_),
      untested_(static_cast<int>(devices_.size())) {
  if (!options_.fault_file.empty())
    scheduler_.faults().KeepIn(options_.fault_file);
}

Pool::~Pool() { Stop(); }

absl::StatusOr<std::unique_ptr<Pool>> Pool::Start(Devices devices,
                                                  PoolOptions options) {
  GAMMAD_RETURN_IF_ERROR(CheckCpuKernel());
  options.selection.by_default = true;
  auto pool =
      absl::WrapUnique(new Pool(std::move(devices), std::move(options)));
  std::vector<size_t> all(pool->devices_.size());
  std::iota(all.begin(), all.end(), 0);
  if (std::ranges::any_of(pool->devices_, [](const auto& device) {
        return device->info().is_gpu();
      })) {
    pool->placement_ = std::make_unique<Placement>();
  }
  // If all together kill the trial, each has one of its own.
  const bool trusted = pool->Trial(all, WantedModules().List()).ok();
  for (const size_t device : all)
    pool->device_threads_.emplace_back(&Pool::RunDevice, pool.get(), device,
                                       trusted);
  pool->untested_.Wait();
  GAMMAD_RETURN_IF_ERROR(pool->scheduler_.CheckEach(pool->options_.selection));
  return pool;
}

absl::Status Pool::Trial(const std::vector<size_t>& devices,
                         const std::set<Module>& modules) const {
  std::vector<std::string> ids;
  for (const size_t device : devices) {
    const DeviceInfo& info = devices_[device]->info();
    if (info.is_gpu() && info.unusable.empty()) ids.push_back(info.id);
  }
  return ids.empty() || !options_.trial ? absl::OkStatus()
                                        : options_.trial(ids, modules);
}

absl::Status Pool::TrialForFirstUse(size_t device,
                                    const std::set<Module>& modules) {
  const DeviceInfo& info = devices_[device]->info();
  if (!info.is_gpu()) return absl::OkStatus();
  const absl::MutexLock lock(&trial_mutex_);
  std::set<Module>& tried = tried_[absl::StrCat(info.backend, " ", info.name)];
  if (std::ranges::includes(tried, modules)) return absl::OkStatus();
  GAMMAD_RETURN_IF_ERROR(Trial({device}, modules));
  tried.insert(modules.begin(), modules.end());
  return absl::OkStatus();
}

void Pool::RunDevice(size_t index, bool trusted) {
  Device& device = *devices_[index];
  pthread_setname_np(pthread_self(), device.info().id.c_str());
  // The default would add 50 microseconds to every look at a GPU.
  prctl(PR_SET_TIMERSLACK, 5000);
  if (device.info().is_gpu()) placement_->MoveNear(device.info().pci_address);

  const auto modules = std::make_shared<WantedModules>(
      kStartUpModules, std::bind_front(&Pool::TrialForFirstUse, this, index));
  bool served = false;
  int doublings = 0;
  for (bool first = true;; first = false) {
    absl::StatusOr<TestedQueues> tested =
        [&]() -> absl::StatusOr<TestedQueues> {
      if (!first) GAMMAD_RETURN_IF_ERROR(device.Reset());
      if (!first || !trusted)
        GAMMAD_RETURN_IF_ERROR(Trial({index}, modules->List()));
      return OpenTestedQueues(device, modules, LogNote);
    }();
    if (tested.ok()) {
      for (const auto& queue : tested->queues) queue->StartChecking();
      scheduler_.MarkHealthy(index, tested->conversions);
    } else {
      scheduler_.Quarantine(index, tested.status());
    }
    Report(index, tested.status());
    if (served && absl::IsUnavailable(tested.status()) &&
        options_.on_still_lost)
      options_.on_still_lost(device.info());
    served = served || tested.ok();
    if (first && !tested.ok()) untested_.DecrementCount();
    if (!device.info().unusable.empty()) return;

    if (tested.ok()) {
      const Stopwatch serving;
      ServeUntilFault(index, tested->queues, first);
      tested->queues.clear();
      buffers_.Forget(device);
      // A device that passes and then fails at once comes back ever more
      // slowly.
      if (serving.Elapsed() > options_.probe_interval * (1 << doublings))
        doublings = 0;
    }
    if (stopping_.WaitForNotificationWithTimeout(options_.probe_interval *
                                                 (1 << doublings)))
      return;
    doublings = std::min(doublings + 1, 6);
  }
}

void Pool::ServeUntilFault(size_t device,
                           const std::vector<std::unique_ptr<Queue>>& queues,
                           bool first) {
  const auto serve = [&](size_t i) {
    Report(device, scheduler_.Serve(device, *queues[i]));
  };
  std::vector<std::jthread> others;
  for (size_t i = 1; i < queues.size(); ++i) others.emplace_back(serve, i);
  if (first) untested_.DecrementCount();
  serve(0);
}

void Pool::Report(size_t device, const absl::Status& status) {
  if (absl::IsAborted(status) && options_.on_fatal)
    options_.on_fatal(devices_[device]->info(), status);
  const absl::MutexLock lock(&health_mutex_);
  if (on_health_) on_health_(scheduler_.CheckAny(options_.selection).ok());
}

bool Pool::Serving() const {
  return !admission_.draining() && scheduler_.CheckAny(options_.selection).ok();
}

void Pool::WatchHealth(std::function<void(bool)> callback) {
  const absl::MutexLock lock(&health_mutex_);
  on_health_ = std::move(callback);
  if (on_health_) on_health_(scheduler_.CheckAny(options_.selection).ok());
}

absl::StatusOr<Selection> Pool::Select(const std::vector<std::string>& list,
                                       bool resumed) const {
  if (list.empty()) return options_.selection;
  GAMMAD_ASSIGN_OR_RETURN(Selection selection, Selection::Parse(list));
  if (resumed && scheduler_.CheckAny(selection).ok()) return selection;
  GAMMAD_RETURN_IF_ERROR(scheduler_.CheckEach(selection));
  return selection;
}

absl::StatusOr<ModelShare> Pool::ShareFor(const Work& work,
                                          const Selection& selection,
                                          const Tenant& tenant, uint64_t more) {
  uint64_t queues = 0;
  bool has_gpus = false;
  for (const DeviceInfo* device : scheduler_.Serving(selection)) {
    queues += device->queues;
    has_gpus = has_gpus || device->is_gpu();
  }
  // Each call takes only a part of what is left, so that many fit.
  ModelSlices slices =
      ModelSlices::Within(admission_.Room(tenant) / 4, work, queues, has_gpus);
  const uint64_t bytes = slices.bytes + more;
  if (bytes > admission_.LargestReservation()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the model needs ", bytes,
                     " bytes for its fewest scenarios; the memory "
                     "budget allows ",
                     admission_.LargestReservation()));
  }
  GAMMAD_ASSIGN_OR_RETURN(Reservation charge,
                          admission_.Reserve(tenant, bytes));
  return ModelShare{std::move(slices), has_gpus, std::move(charge)};
}

uint64_t Pool::Lanes() const {
  uint64_t lanes = 0;
  for (const DeviceInfo* device : scheduler_.Serving(options_.selection))
    lanes += uint64_t{device->is_gpu() ? kMostGpuLanes / 4 : kBlockSize} *
             device->queues;
  return lanes;
}

void Pool::Stop() {
  if (!stopping_.HasBeenNotified()) stopping_.Notify();
  scheduler_.Stop();
  device_threads_.clear();
}

}  // namespace gammad
