#ifndef GAMMAD_TESTS_POOL_FAKE_DEVICE_H_
#define GAMMAD_TESTS_POOL_FAKE_DEVICE_H_

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "engine/cpu/cpu_device.h"
#include "engine/device.h"

namespace gammad {

// A "GPU" that computes on the CPU, and lets a test step in before each job.
class FakeDevice final : public Device {
 public:
  using Hook = std::function<absl::Status(const KernelJob&)>;

  FakeDevice(const std::string& backend, int index, uint64_t slice_blocks = 16)
      : cpu_(std::move(FindCpuDevices({})->front())),
        slice_blocks_(slice_blocks) {
    info_.id = backend + ":" + std::to_string(index);
    info_.backend = backend;
    info_.conversions = {Conversions::kSoftware};
    info_.queues = 2;
  }

  // Call while no job is running, after the pool has tested the device.
  void Intercept(Hook hook) { hook_ = std::move(hook); }

  // That queue, counting from 0, will fill with the wrong samples.
  void SpoilQueue(int number) { faulty_queue_ = number; }

  const DeviceInfo& info() const override { return info_; }
  absl::StatusOr<Buffer> Allocate(Memory memory, size_t bytes) override {
    ++allocations_;
    return cpu_->Allocate(memory, bytes);
  }
  absl::StatusOr<std::unique_ptr<Queue>> NewQueue(
      Conversions conversions) override {
    return std::make_unique<FakeQueue>(*this, *cpu_->NewQueue(conversions),
                                       queues_++ == faulty_queue_);
  }

  int allocations() const { return allocations_; }

 private:
  class FakeQueue final : public Queue {
   public:
    FakeQueue(FakeDevice& device, std::unique_ptr<Queue> cpu, bool faulty)
        : device_(device), cpu_(std::move(cpu)), faulty_(faulty) {}

    QueueLimits limits() const override {
      QueueLimits limits = cpu_->limits();
      limits.slice_blocks = device_.slice_blocks_;
      return limits;
    }
    absl::StatusOr<uint64_t> Load(Module) override { return kBlockSize; }
    absl::Status Fill(const KernelJob& job, const Destination& to) override {
      const absl::Status status = device_.hook_(job);
      KernelJob made = job;
      if (faulty_) ++made.offset;
      return status.ok() ? cpu_->Fill(made, to) : status;
    }
    std::span<double> elements(size_t operand) override {
      return cpu_->elements(operand);
    }
    absl::StatusOr<std::vector<uint32_t>> Histogram(
        const KernelJob& job, const Binning& binning) override {
      return cpu_->Histogram(job, binning);
    }
    absl::StatusOr<SlotTotals> Tally(const KernelJob& job,
                                     const SharedPlan& plan) override {
      return cpu_->Tally(job, plan);
    }
    absl::StatusOr<MomentSums> Reduce(const KernelJob& job) override {
      const absl::Status status = device_.hook_(job);
      return status.ok() ? cpu_->Reduce(job) : status;
    }

   private:
    FakeDevice& device_;
    std::unique_ptr<Queue> cpu_;
    bool faulty_;
  };

  DeviceInfo info_;
  std::unique_ptr<Device> cpu_;
  uint64_t slice_blocks_;
  Hook hook_ = [](const KernelJob&) { return absl::OkStatus(); };
  int queues_ = 0;
  int faulty_queue_ = -1;
  std::atomic<int> allocations_ = 0;
};

}  // namespace gammad

#endif  // GAMMAD_TESTS_POOL_FAKE_DEVICE_H_
