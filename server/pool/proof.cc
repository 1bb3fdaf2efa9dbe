#include "server/pool/proof.h"

#include <algorithm>
#include <string>
#include <utility>

#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "server/pool/self_test.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

class ProvenQueue final : public Queue {
 public:
  ProvenQueue(Device& device, std::unique_ptr<Queue> queue,
              std::shared_ptr<ModuleSet> wanted)
      : device_(device), queue_(std::move(queue)), wanted_(std::move(wanted)) {}

  // Tests the module, unless it has passed.
  absl::Status Require(Module module) {
    if (passed_.Has(module)) return absl::OkStatus();
    wanted_->Add(module);
    const Stopwatch testing;
    GAMMAD_RETURN_IF_ERROR(SelfTest(device_, *queue_, module));
    passed_.Add(module);
    testing_time_ += testing.Elapsed();
    return absl::OkStatus();
  }

  QueueLimits limits() const override { return queue_->limits(); }
  absl::StatusOr<uint64_t> Load(Module module) override {
    return queue_->Load(module);
  }
  ElementBuffers elements() override { return queue_->elements(); }

  absl::Status Fill(const Job& job, const Destination& to) override {
    GAMMAD_RETURN_IF_ERROR(Require(Module::kFill));
    return queue_->Fill(job, to);
  }

  absl::Status FillEach(const Job& job, Strides strides,
                        const Destination& to) override {
    if (!passed_.Has(Module::kEachFill)) {
      // The test needs the buffers that hold this job's parameters.
      const auto [shapes, scales] = elements();
      const std::vector own_shapes(shapes.begin(), shapes.end());
      const std::vector own_scales(scales.begin(), scales.end());
      GAMMAD_RETURN_IF_ERROR(Require(Module::kEachFill));
      std::ranges::copy(own_shapes, shapes.begin());
      std::ranges::copy(own_scales, scales.begin());
    }
    return queue_->FillEach(job, strides, to);
  }

  absl::StatusOr<Summary> Reduce(const Job& job) override {
    GAMMAD_RETURN_IF_ERROR(Require(Module::kMoments));
    return queue_->Reduce(job);
  }

  absl::StatusOr<std::vector<uint32_t>> Histogram(
      const Job& job, const Binning& binning) override {
    GAMMAD_RETURN_IF_ERROR(Require(Module::kHistogram));
    return queue_->Histogram(job, binning);
  }

  absl::StatusOr<SharedBuffer> AllocateShared(size_t bytes) override {
    return queue_->AllocateShared(bytes);
  }

  void StartChecking() override { queue_->StartChecking(); }

  QueueCounters TakeCounters() override {
    QueueCounters counters = queue_->TakeCounters();
    counters.first_use_time = std::exchange(testing_time_, {});
    return counters;
  }

 private:
  Device& device_;
  const std::unique_ptr<Queue> queue_;
  const std::shared_ptr<ModuleSet> wanted_;
  ModuleSet passed_{std::span<const Module>()};
  absl::Duration testing_time_;
};

absl::StatusOr<Proof> ProveWith(Device& device, Conversions conversions,
                                const std::shared_ptr<ModuleSet>& wanted) {
  Proof proof = {conversions, {}};
  for (int i = 0; i < device.info().queues; ++i) {
    GAMMAD_ASSIGN_OR_RETURN(auto bare, device.NewQueue(conversions));
    auto queue = std::make_unique<ProvenQueue>(device, std::move(bare), wanted);
    // A module that does not build is found before anything is launched.
    for (const Module module : kModules) {
      if (wanted->Has(module))
        GAMMAD_RETURN_IF_ERROR(queue->Load(module).status());
    }
    for (const Module module : kModules) {
      if (wanted->Has(module)) GAMMAD_RETURN_IF_ERROR(queue->Require(module));
    }
    queue->TakeCounters();  // They are for served work.
    proof.queues.push_back(std::move(queue));
  }
  return proof;
}

}  // namespace

absl::StatusOr<Proof> Prove(Device& device,
                            const std::shared_ptr<ModuleSet>& wanted) {
  const DeviceInfo& info = device.info();
  if (!info.unusable.empty())
    return absl::FailedPreconditionError(info.unusable);
  absl::StatusOr<Proof> proof;
  for (const Conversions conversions : info.conversions) {
    proof = ProveWith(device, conversions, wanted);
    // Other modules do not help a device that hangs, or a broken process.
    if (proof.ok() || absl::IsDeadlineExceeded(proof.status()) ||
        absl::IsAborted(proof.status()))
      break;
    spdlog::info("{}: the modules with {} conversions failed: {}", info.id,
                 NameOf(conversions), std::string(proof.status().message()));
  }
  return proof;
}

}  // namespace gammad
