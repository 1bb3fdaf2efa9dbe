#include "engine/cpu/cpu_device.h"

#include <algorithm>
#include <array>
#include <limits>
#include <memory>

#include "absl/strings/str_cat.h"
#include "common/mapping.h"
#include "kernels/cpu/kernel.h"

namespace gammad {
namespace {

class CpuQueue final : public Queue {
 public:
  QueueLimits limits() const override {
    return {.fill_bytes = std::numeric_limits<size_t>::max(),
            .slice_blocks = 128};
  }

  absl::Status Fill(const KernelJob& job, const Destination& to) override {
    cpu::Arrays arrays = {};
    std::ranges::transform(elements_, arrays.begin(),
                           [](const auto& array) { return array.data(); });
    cpu::Fill(job, to.buffer.get(), arrays);
    return absl::OkStatus();
  }

  std::span<double> elements(size_t operand) override {
    elements_.at(operand).resize(kMaxElements);
    return elements_[operand];
  }

  absl::StatusOr<std::vector<uint32_t>> Histogram(
      const KernelJob& job, const Binning& binning) override {
    std::vector<uint32_t> counts(binning.edge_count + 1);
    cpu::Histogram(job, binning, counts.data());
    return counts;
  }

  absl::StatusOr<SlotTotals> Tally(const KernelJob& job,
                                   const SharedPlan& plan) override {
    return cpu::Tally(job, *plan);
  }

  absl::StatusOr<Buffer> LendColumns(size_t bytes,
                                     std::span<const Table>) override {
    static constexpr std::align_val_t kLine{64};
    return Buffer(static_cast<std::byte*>(operator new(bytes, kLine)),
                  [](std::byte* memory) { operator delete(memory, kLine); });
  }

  absl::StatusOr<StepTotals> Play(const Tape& tape, double* columns) override {
    return cpu::Play(tape, columns);
  }

  absl::StatusOr<MomentSums> Reduce(const KernelJob& job) override {
    return cpu::Reduce(job);
  }

 private:
  std::array<std::vector<double>, kMostOperands> elements_;
};

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int threads) {
    info_.id = "cpu:0";
    info_.backend = "cpu";
    info_.name = absl::StrCat("CPU, ", cpu::TargetName(), ", ", threads,
                              threads == 1 ? " thread" : " threads");
    info_.conversions = {Conversions::kSoftware};
    info_.queues = threads;
  }

  const DeviceInfo& info() const override { return info_; }

  // Mapped, so that its pages come from the node of the thread that fills it
  // and go back to the system when it is freed.
  absl::StatusOr<Buffer> Allocate(Memory, size_t bytes) override {
    return Map(-1, bytes, PROT_READ | PROT_WRITE);
  }

  absl::StatusOr<std::unique_ptr<Queue>> NewQueue(Conversions) override {
    return NewCpuQueue();
  }

 private:
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<Queue> NewCpuQueue() { return std::make_unique<CpuQueue>(); }

absl::StatusOr<Devices> FindCpuDevices(const BackendOptions& options) {
  Devices devices;
  devices.push_back(std::make_unique<CpuDevice>(options.cpu_threads));
  return devices;
}

}  // namespace gammad
