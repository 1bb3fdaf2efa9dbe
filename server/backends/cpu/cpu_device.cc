#include "server/backends/cpu/cpu_device.h"

#include <sys/mman.h>

#include <cerrno>
#include <limits>
#include <memory>

#include "absl/strings/str_cat.h"
#include "kernels/cpu/kernel.h"

namespace gammad {
namespace {

class CpuQueue final : public Queue {
 public:
  QueueLimits limits() const override {
    return {.grid_stride = 0,
            .fill_bytes = std::numeric_limits<size_t>::max(),
            .summary_blocks = 128};
  }

  absl::Status Fill(const Job& job, Memory, const Buffer& to) override {
    cpu::Fill(job, to.get());
    return absl::OkStatus();
  }

  absl::StatusOr<Summary> Reduce(const Job& job) override {
    return cpu::Reduce(job);
  }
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
    void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) return absl::ErrnoToStatus(errno, "mmap");
    return Buffer(static_cast<std::byte*>(data),
                  [bytes](void* mapped) { munmap(mapped, bytes); });
  }

  absl::StatusOr<std::unique_ptr<Queue>> NewQueue(Conversions) override {
    return std::make_unique<CpuQueue>();
  }

 private:
  DeviceInfo info_;
};

}  // namespace

absl::StatusOr<Devices> FindCpuDevices(const BackendOptions& options) {
  Devices devices;
  devices.push_back(std::make_unique<CpuDevice>(options.cpu_threads));
  return devices;
}

}  // namespace gammad
