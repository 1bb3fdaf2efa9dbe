#include "server/pool/pool.h"

#include <atomic>
#include <future>
#include <set>
#include <vector>

#include "absl/synchronization/notification.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/pool/moments_task.h"
#include "server/pool/sample_task.h"
#include "tests/pool/fake_device.h"
#include "tests/support/testing.h"

namespace gammad {
namespace {

using ::testing::ElementsAre;

constexpr uint64_t kChunk = 5000;
constexpr Spec kSpec = {
    .shape = 0.8, .seed = 5, .offset = 1001, .count = 1'000'000};

// What a SampleTask has delivered.
struct Received {
  absl::Mutex mutex;
  std::vector<std::byte> bytes;
  std::set<std::string> devices;
  bool hold = false;
  std::vector<Chunk> held;
  std::promise<absl::Status> end;
};

class PoolTest : public testing::Test {
 protected:
  // Two fake GPUs of different sizes and vendors, and a fake CPU.
  void SetUp() override {
    Devices devices;
    devices.push_back(std::make_unique<FakeDevice>("ze", 0, 64));
    devices.push_back(std::make_unique<FakeDevice>("cuda", 0, 4));
    devices.push_back(std::make_unique<FakeDevice>("cpu", 0));
    for (const auto& device : devices)
      fakes_.push_back(static_cast<FakeDevice*>(device.get()));
    ASSERT_OK_AND_ASSIGN(pool_,
                         Pool::Start(std::move(devices), {.automatic = true}));
  }

  std::shared_ptr<Task> Sample(const Spec& spec, Received& out,
                               const std::vector<std::string>& devices = {}) {
    auto task = std::make_shared<SampleTask>(
        pool_->scheduler(), pool_->buffers(), MakeJob(spec), kChunk,
        [&out, size = SizeOf(spec.dtype)](Chunk chunk) {
          const absl::MutexLock lock(&out.mutex);
          out.bytes.insert(out.bytes.end(), chunk.data.get(),
                           chunk.data.get() + chunk.range.count * size);
          out.devices.insert(chunk.device->id);
          if (out.hold) out.held.push_back(std::move(chunk));
        },
        [&out](absl::Status status) { out.end.set_value(std::move(status)); });
    pool_->scheduler().Submit(task, {spec.offset, spec.count},
                              *pool_->Select(devices));
    return task;
  }

  absl::StatusOr<MomentsOutcome> Moments(
      const Spec& spec, const std::vector<std::string>& devices = {}) {
    GAMMAD_ASSIGN_OR_RETURN(const Selection selection, pool_->Select(devices));
    auto outcome =
        std::make_shared<std::promise<absl::StatusOr<MomentsOutcome>>>();
    pool_->scheduler().Submit(
        std::make_shared<MomentsTask>(
            MakeJob(spec),
            [outcome](auto result) { outcome->set_value(std::move(result)); }),
        {spec.offset, spec.count}, selection);
    return outcome->get_future().get();
  }

  void FailFrom(size_t device, int job) {
    fakes_[device]->Intercept(
        [left = std::make_shared<std::atomic<int>>(job)](const Job&) {
          return --*left <= 0 ? absl::InternalError("lost") : absl::OkStatus();
        });
  }

  std::vector<FakeDevice*> fakes_;
  std::unique_ptr<Pool> pool_;
};

TEST_F(PoolTest, DeliversChunksInOrderFromEveryGpu) {
  Received out;
  Sample(kSpec, out);
  ASSERT_OK(out.end.get_future().get());
  EXPECT_EQ(out.bytes, CpuBytes(kSpec));
  EXPECT_THAT(out.devices, ElementsAre("cuda:0", "ze:0"));
}

TEST_F(PoolTest, RunsSlicesOnSeveralQueuesAtOnce) {
  // No slice may finish until four have started.
  std::atomic<int> started = 0;
  absl::Notification four;
  for (FakeDevice* fake : fakes_) {
    fake->Intercept([&](const Job&) {
      if (++started == 4) four.Notify();
      return four.WaitForNotificationWithTimeout(absl::Minutes(1))
                 ? absl::OkStatus()
                 : absl::InternalError("the slices ran one by one");
    });
  }
  Received out;
  Sample(kSpec, out, {"ze", "cuda"});
  ASSERT_OK(out.end.get_future().get());
}

TEST_F(PoolTest, MomentsDoNotDependOnTheDevices) {
  for (const auto& devices : std::vector<std::vector<std::string>>{
           {"ze"}, {"cuda:0"}, {"cpu"}, {"auto", "cpu"}}) {
    ASSERT_OK_AND_ASSIGN(const MomentsOutcome outcome, Moments(kSpec, devices));
    EXPECT_EQ(BitsOf(outcome.state.Root()), BitsOf(CpuState(kSpec).Root()));
  }
}

TEST_F(PoolTest, StopsAFewChunksAheadOfAReaderAndGoesOnWithIt) {
  const size_t window = SampleTask::kWindowChunks;
  Received out;
  out.hold = true;
  Sample(kSpec, out);
  const auto full = [&] { return out.held.size() >= window; };
  out.mutex.LockWhen(absl::Condition(&full));
  out.mutex.Unlock();
  // The workers are free for other calls, and none of them returns to this one.
  ASSERT_OK(Moments(kSpec).status());
  std::vector<Chunk> held;
  {
    const absl::MutexLock lock(&out.mutex);
    EXPECT_EQ(out.held.size(), window);
    out.hold = false;
    held.swap(out.held);
  }
  held.clear();
  ASSERT_OK(out.end.get_future().get());
  EXPECT_EQ(out.bytes, CpuBytes(kSpec));
}

TEST_F(PoolTest, ReusesItsBuffers) {
  const int before = fakes_[0]->allocations();
  Received out;
  Sample(kSpec, out, {"ze"});
  ASSERT_OK(out.end.get_future().get());
  EXPECT_LE(fakes_[0]->allocations() - before, SampleTask::kWindowChunks);
}

TEST_F(PoolTest, CancellingEndsAnEndlessTask) {
  Received out;
  out.hold = true;
  const auto task = Sample({.count = kIndexLimit}, out);
  pool_->scheduler().Cancel(task.get(), absl::CancelledError(""));
  EXPECT_TRUE(absl::IsCancelled(out.end.get_future().get()));
}

TEST_F(PoolTest, RunsAFailedSliceElsewhereAndQuarantinesItsDevice) {
  FailFrom(0, 2);
  ASSERT_OK_AND_ASSIGN(const MomentsOutcome outcome, Moments(kSpec));
  EXPECT_EQ(BitsOf(outcome.state.Root()), BitsOf(CpuState(kSpec).Root()));
  EXPECT_EQ(pool_->scheduler().Statuses()[0].reason, "lost");
  EXPECT_TRUE(absl::IsFailedPrecondition(pool_->Select({"ze"}).status()));
}

TEST_F(PoolTest, AutoMovesToTheCpuWhenTheLastGpuFails) {
  FailFrom(0, 5);
  FailFrom(1, 9);
  Received out;
  Sample(kSpec, out);
  ASSERT_OK(out.end.get_future().get());
  EXPECT_EQ(out.bytes, CpuBytes(kSpec));
  EXPECT_TRUE(out.devices.contains("cpu:0"));
}

TEST_F(PoolTest, ANamedDeviceThatFailsIsAnError) {
  FailFrom(1, 3);
  EXPECT_TRUE(absl::IsFailedPrecondition(Moments(kSpec, {"cuda"}).status()));
}

TEST_F(PoolTest, AnEmptyTaskEndsAtOnce) {
  ASSERT_OK_AND_ASSIGN(const MomentsOutcome outcome, Moments({.count = 0}));
  EXPECT_TRUE(outcome.state.nodes().empty());
}

TEST_F(PoolTest, RefusesWorkOnceStopped) {
  pool_->Stop();
  EXPECT_TRUE(absl::IsUnavailable(Moments(kSpec).status()));
}

}  // namespace
}  // namespace gammad
