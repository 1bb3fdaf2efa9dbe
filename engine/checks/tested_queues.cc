#include "engine/checks/tested_queues.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "engine/checks/model_check.h"
#include "engine/checks/self_check.h"
#include "engine/in_process/cpu.h"

namespace gammad {
namespace {

constexpr Module kColumnsModule = {kGamma, Operation::kColumns};

class TestedQueue final : public Queue {
 public:
  TestedQueue(Device& device, std::unique_ptr<Queue> queue,
              std::shared_ptr<WantedModules> wanted)
      : device_(device), queue_(std::move(queue)), wanted_(std::move(wanted)) {}

  absl::Status Test(Module module) {
    // A GPU is compared with it.
    if (device_.info().is_gpu())
      GAMMAD_RETURN_IF_ERROR(module == kColumnsModule
                                 ? PrepareCpuForModels()
                                 : PrepareCpu(module.distribution));
    GAMMAD_RETURN_IF_ERROR(SelfTest(device_, *queue_, module));
    passed_.insert(module);
    return absl::OkStatus();
  }

  QueueLimits limits() const override { return queue_->limits(); }
  absl::StatusOr<uint64_t> Load(Module module) override {
    return queue_->Load(module);
  }
  std::span<double> elements(size_t operand) override {
    return queue_->elements(operand);
  }

  absl::Status Fill(const KernelJob& job, const Destination& to) override {
    // A model's results come from a tape, and so does that module's test.
    if (job.stored != 0) return queue_->Fill(job, to);
    const Module module = {job.distribution, FillOperationOf(job)};
    GAMMAD_RETURN_IF_ERROR(job.arrays == 0 ? Require(module)
                                           : RequireKeepingElements(module));
    return queue_->Fill(job, to);
  }

  absl::StatusOr<MomentSums> Reduce(const KernelJob& job) override {
    GAMMAD_RETURN_IF_ERROR(Require({job.distribution, Operation::kMoments}));
    return queue_->Reduce(job);
  }

  absl::StatusOr<std::vector<uint32_t>> Histogram(
      const KernelJob& job, const Binning& binning) override {
    GAMMAD_RETURN_IF_ERROR(Require({job.distribution, Operation::kHistogram}));
    return queue_->Histogram(job, binning);
  }

  absl::StatusOr<SlotTotals> Tally(const KernelJob& job,
                                   const SharedPlan& plan) override {
    GAMMAD_RETURN_IF_ERROR(Require({job.distribution, Operation::kTally}));
    return queue_->Tally(job, plan);
  }

  absl::StatusOr<Buffer> LendColumns(size_t bytes,
                                     std::span<const Table> tables) override {
    GAMMAD_RETURN_IF_ERROR(Require({kGamma, Operation::kFill}));
    GAMMAD_RETURN_IF_ERROR(Require(kColumnsModule));
    return queue_->LendColumns(bytes, tables);
  }

  absl::StatusOr<StepTotals> Play(const Tape& tape, double* columns) override {
    for (const ColumnFill& fill : tape.fills) {
      GAMMAD_RETURN_IF_ERROR(Require(ModuleOf(fill)));
      unprobed_.insert(ModuleOf(fill));
    }
    unprobed_.insert(kColumnsModule);
    return queue_->Play(tape, columns);
  }

  std::optional<uint64_t> PickModelCheck() override {
    return queue_->PickModelCheck();
  }

  absl::StatusOr<SharedBuffer> AllocateShared(size_t bytes) override {
    return queue_->AllocateShared(bytes);
  }

  void StartChecking() override { queue_->StartChecking(); }

  // The last scenarios of a call may have had no check, so what made them is
  // probed afterwards.
  absl::StatusOr<bool> Recheck() override {
    for (const Module module : std::exchange(unprobed_, {})) {
      const absl::Status status = ProbeForModels(*queue_, module);
      if (!absl::IsResourceExhausted(status)) GAMMAD_RETURN_IF_ERROR(status);
    }
    return queue_->Recheck();
  }

  QueueCounters TakeCounters() override {
    QueueCounters counters = queue_->TakeCounters();
    counters.first_use_time = std::exchange(testing_time_, {});
    return counters;
  }

 private:
  // Tests the module, unless it has passed.
  absl::Status Require(Module module) {
    if (passed_.contains(module)) return absl::OkStatus();
    const Stopwatch testing;
    GAMMAD_RETURN_IF_ERROR(wanted_->Add(module));
    absl::Status status = Test(module);
    testing_time_ += testing.Elapsed();
    if (!absl::IsDataLoss(status)) return status;
    // This module has served nobody. Others' results are in doubt only if their
    // own modules fail now too.
    for (const Module served : passed_) {
      if (!SelfTest(device_, *queue_, served).ok()) return status;
    }
    return absl::InternalError(status.message());
  }

  // The test needs the buffers that hold the waiting job's elements.
  absl::Status RequireKeepingElements(Module module) {
    if (passed_.contains(module)) return absl::OkStatus();
    std::array<std::vector<double>, kMostOperands> kept;
    for (size_t k = 0; k < kept.size(); ++k)
      kept[k].assign(elements(k).begin(), elements(k).end());
    GAMMAD_RETURN_IF_ERROR(Require(module));
    for (size_t k = 0; k < kept.size(); ++k)
      std::ranges::copy(kept[k], elements(k).begin());
    return absl::OkStatus();
  }

  Device& device_;
  const std::unique_ptr<Queue> queue_;
  const std::shared_ptr<WantedModules> wanted_;
  std::set<Module> passed_;
  std::set<Module> unprobed_;
  absl::Duration testing_time_;
};

absl::StatusOr<TestedQueues> OpenWith(
    Device& device, Conversions conversions,
    const std::shared_ptr<WantedModules>& wanted) {
  TestedQueues tested = {conversions, {}};
  for (int i = 0; i < device.info().queues; ++i) {
    GAMMAD_ASSIGN_OR_RETURN(auto bare, device.NewQueue(conversions));
    auto queue = std::make_unique<TestedQueue>(device, std::move(bare), wanted);
    // A module that does not build is found before anything is launched.
    for (const Module module : wanted->List())
      GAMMAD_RETURN_IF_ERROR(queue->Load(module).status());
    for (const Module module : wanted->List())
      GAMMAD_RETURN_IF_ERROR(queue->Test(module));
    queue->TakeCounters();  // They are for served work.
    tested.queues.push_back(std::move(queue));
  }
  return tested;
}

}  // namespace

std::set<Module> WantedModules::List() const {
  const absl::MutexLock lock(&mutex_);
  return modules_;
}

void WantedModules::ForgetTrials() {
  const absl::MutexLock lock(&mutex_);
  verdict_ = absl::OkStatus();
}

absl::Status WantedModules::Add(Module module) {
  const absl::MutexLock lock(&mutex_);
  if (modules_.insert(module).second && trial_)
    verdict_.Update(trial_(modules_));
  return verdict_;
}

absl::StatusOr<TestedQueues> OpenTestedQueues(
    Device& device, const std::shared_ptr<WantedModules>& wanted,
    const NoteTaker& note) {
  const DeviceInfo& info = device.info();
  if (!info.unusable.empty())
    return absl::FailedPreconditionError(info.unusable);
  wanted->ForgetTrials();
  absl::StatusOr<TestedQueues> tested;
  for (const Conversions conversions : info.conversions) {
    tested = OpenWith(device, conversions, wanted);
    // Other modules do not help a device that hangs, or a broken process.
    if (tested.ok() || absl::IsDeadlineExceeded(tested.status()) ||
        absl::IsAborted(tested.status()))
      break;
    note(absl::StrCat(info.id, ": the modules with ", NameOf(conversions),
                      " conversions failed: ", tested.status().message()));
  }
  return tested;
}

}  // namespace gammad
