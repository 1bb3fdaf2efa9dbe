// A pool of fake devices, and calls on it without gRPC.

#ifndef GAMMAD_TESTS_POOL_FIXTURE_H_
#define GAMMAD_TESTS_POOL_FIXTURE_H_

#include <future>
#include <memory>
#include <set>
#include <vector>

#include "gtest/gtest.h"
#include "server/pool/fill_task.h"
#include "server/pool/pool.h"
#include "server/pool/summary_task.h"
#include "tests/pool/fake_device.h"
#include "tests/support/testing.h"

namespace gammad {

// What a FillTask has delivered.
struct Received {
  absl::Mutex mutex;
  std::vector<std::byte> bytes;
  std::set<std::string> devices;
  bool hold = false;
  std::vector<Chunk> held;
  std::promise<absl::Status> end;
};

struct MomentsOutcome {
  MomentsState state;
  std::set<std::string> devices;
};

struct Summarizing {
  std::shared_ptr<Task> task;
  std::future<absl::StatusOr<MomentsOutcome>> outcome;
};

class PoolTest : public testing::Test {
 protected:
  static constexpr uint64_t kChunk = 5000;
  static constexpr GammaSpec kSpec = {
      .shape = 0.8, .seed = 5, .offset = 1001, .count = 1'000'000};

  // Two fake GPUs of different sizes and vendors, and a fake CPU.
  void SetUp() override {
    Devices devices;
    devices.push_back(std::make_unique<FakeDevice>("ze", 0, 64));
    devices.push_back(std::make_unique<FakeDevice>("cuda", 0, 4));
    devices.push_back(std::make_unique<FakeDevice>("cpu", 0));
    for (const auto& device : devices)
      fakes_.push_back(static_cast<FakeDevice*>(device.get()));
    ASSERT_OK_AND_ASSIGN(
        pool_,
        Pool::Start(std::move(devices), {.probe_interval = absl::Hours(1)}));
  }

  Tenant& TenantNamed(const std::string& name) {
    return **pool_->admission().TenantNamed(name);
  }

  std::shared_ptr<Task> Sample(const GammaSpec& spec,
                               const std::shared_ptr<Received>& out,
                               const std::vector<std::string>& devices = {}) {
    Tenant& tenant = TenantNamed("local");
    auto task = std::make_shared<FillTask>(
        *pool_,
        FillPlan{ToWork(spec), kChunk,
                 *pool_->buffers().Reserve(tenant, FillTask::kWindowChunks)},
        [out, size = SizeOf(spec.dtype)](Chunk chunk) {
          const absl::MutexLock lock(&out->mutex);
          out->bytes.insert(out->bytes.end(), chunk.data.get(),
                            chunk.data.get() + chunk.range.count * size);
          out->devices.insert(chunk.device->id);
          if (out->hold) out->held.push_back(std::move(chunk));
        },
        [out](absl::Status status) { out->end.set_value(std::move(status)); });
    pool_->scheduler().Submit(task, {spec.offset, spec.count},
                              *pool_->Select(devices), tenant);
    return task;
  }

  Summarizing StartMoments(const GammaSpec& spec,
                           const std::vector<std::string>& devices = {},
                           const std::string& tenant = "local") {
    auto outcome =
        std::make_shared<std::promise<absl::StatusOr<MomentsOutcome>>>();
    const auto sum = std::make_shared<MomentsAccumulator>(ToWork(spec));
    const auto end = [outcome, sum](const absl::Status& status) {
      if (!status.ok()) return outcome->set_value(status);
      outcome->set_value(MomentsOutcome{sum->state(), sum->devices()});
    };
    Summarizing call = {std::make_shared<SummaryTask>(sum, end),
                        outcome->get_future()};
    pool_->scheduler().Submit(call.task, {spec.offset, spec.count},
                              *pool_->Select(devices), TenantNamed(tenant));
    return call;
  }

  absl::StatusOr<MomentsOutcome> Moments(
      const GammaSpec& spec, const std::vector<std::string>& devices = {}) {
    return StartMoments(spec, devices).outcome.get();
  }

  void FailFrom(size_t device, int job,
                const absl::Status& cause = absl::InternalError("lost")) {
    fakes_[device]->Intercept([cause, left = std::make_shared<std::atomic<int>>(
                                          job)](const KernelJob&) {
      return --*left <= 0 ? cause : absl::OkStatus();
    });
  }

  std::vector<FakeDevice*> fakes_;
  std::unique_ptr<Pool> pool_;
};

}  // namespace gammad

#endif  // GAMMAD_TESTS_POOL_FIXTURE_H_
