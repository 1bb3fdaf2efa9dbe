#include "server/pool/pool.h"

#include <atomic>
#include <future>
#include <set>
#include <vector>

#include "absl/synchronization/notification.h"
#include "engine/checks/tested_queues.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/pool/fixture.h"

namespace gammad {
namespace {

using ::testing::ElementsAre;

TEST_F(PoolTest, DeliversChunksInOrderFromEveryGpu) {
  const auto out = std::make_shared<Received>();
  Sample(kSpec, out);
  ASSERT_OK(out->end.get_future().get());
  EXPECT_EQ(out->bytes, CpuBytes(kSpec));
  EXPECT_THAT(out->devices, ElementsAre("cuda:0", "ze:0"));
}

TEST_F(PoolTest, RunsSlicesOnSeveralQueuesAtOnce) {
  // No slice may finish until four have started.
  std::atomic<int> started = 0;
  absl::Notification four;
  for (FakeDevice* fake : fakes_) {
    fake->Intercept([&](const KernelJob&) {
      if (++started == 4) four.Notify();
      return four.WaitForNotificationWithTimeout(absl::Minutes(1))
                 ? absl::OkStatus()
                 : absl::InternalError("the slices ran one by one");
    });
  }
  const auto out = std::make_shared<Received>();
  Sample(kSpec, out, {"ze", "cuda"});
  ASSERT_OK(out->end.get_future().get());
}

TEST_F(PoolTest, MomentsDoNotDependOnTheDevices) {
  for (const auto& devices : std::vector<std::vector<std::string>>{
           {"ze"}, {"cuda:0"}, {"cpu"}, {"auto", "cpu"}}) {
    ASSERT_OK_AND_ASSIGN(const MomentsOutcome outcome, Moments(kSpec, devices));
    EXPECT_EQ(BitsOf(outcome.state.Root()), BitsOf(CpuState(kSpec).Root()));
  }
}

TEST_F(PoolTest, StopsAFewChunksAheadOfAReaderAndGoesOnWithIt) {
  const size_t window = FillTask::kWindowChunks;
  const auto out = std::make_shared<Received>();
  out->hold = true;
  Sample(kSpec, out);
  const auto full = [&] { return out->held.size() >= window; };
  out->mutex.LockWhen(absl::Condition(&full));
  out->mutex.Unlock();
  // The workers are free for other calls, and none of them returns to this one.
  ASSERT_OK(Moments(kSpec).status());
  std::vector<Chunk> held;
  {
    const absl::MutexLock lock(&out->mutex);
    EXPECT_EQ(out->held.size(), window);
    out->hold = false;
    held.swap(out->held);
  }
  held.clear();
  ASSERT_OK(out->end.get_future().get());
  EXPECT_EQ(out->bytes, CpuBytes(kSpec));
}

TEST_F(PoolTest, KeepsFewerChunksForASlowReaderAndMoreOnceItIsFast) {
  const auto out = std::make_shared<Received>();
  out->hold = true;
  const auto task = Sample({.count = kIndexLimit}, out);
  // Lets go of the oldest, and says how many are held once it has settled.
  size_t gone = 0;
  const auto read = [&](size_t count) {
    std::vector<Chunk> taken(count);
    {
      const absl::MutexLock lock(&out->mutex);
      std::move(out->held.begin(), out->held.begin() + count, taken.begin());
      out->held.erase(out->held.begin(), out->held.begin() + count);
    }
    taken.clear();
    gone += count;
    size_t allowed = 0;
    while (task->Cut({(gone + allowed) * kChunk, 1}, {}) != 0) ++allowed;
    const auto enough = [&] { return out->held.size() >= allowed; };
    const absl::MutexLock lock(&out->mutex, absl::Condition(&enough));
    return out->held.size();
  };
  ASSERT_EQ(read(0), FillTask::kWindowChunks);
  for (size_t held = FillTask::kWindowChunks - 1; held >= 3; --held)
    ASSERT_EQ(read(1), held);
  EXPECT_EQ(read(1), 3);
  // A new chunk may come before the last of the three has gone.
  size_t held = 3;
  for (int tries = 0; tries < 100 && held == 3; ++tries) held = read(3);
  EXPECT_EQ(held, 4);
  pool_->Stop();
  out->held.clear();
}

TEST_F(PoolTest, ReusesItsBuffers) {
  const int before = fakes_[0]->allocations();
  const auto out = std::make_shared<Received>();
  Sample(kSpec, out, {"ze"});
  ASSERT_OK(out->end.get_future().get());
  EXPECT_LE(fakes_[0]->allocations() - before, FillTask::kWindowChunks);
}

TEST_F(PoolTest, CancellingEndsAnEndlessTask) {
  const auto out = std::make_shared<Received>();
  out->hold = true;
  const auto task = Sample({.count = kIndexLimit}, out);
  pool_->scheduler().Cancel(task.get(), absl::CancelledError(""));
  EXPECT_TRUE(absl::IsCancelled(out->end.get_future().get()));
  pool_->Stop();
  out->held.clear();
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
  const auto out = std::make_shared<Received>();
  Sample(kSpec, out);
  ASSERT_OK(out->end.get_future().get());
  EXPECT_EQ(out->bytes, CpuBytes(kSpec));
  EXPECT_TRUE(out->devices.contains("cpu:0"));
}

TEST_F(PoolTest, ANamedDeviceThatFailsIsAnError) {
  FailFrom(1, 3);
  EXPECT_TRUE(absl::IsFailedPrecondition(Moments(kSpec, {"cuda"}).status()));
}

TEST_F(PoolTest, WrongBitsFailTheCallsThatHaveTheDevicesDataAndNoOthers) {
  const auto out = std::make_shared<Received>();
  out->hold = true;
  Sample(kSpec, out, {"ze"});
  const auto full = [&] { return out->held.size() >= FillTask::kWindowChunks; };
  out->mutex.LockWhen(absl::Condition(&full));
  out->mutex.Unlock();
  FailFrom(0, 1, absl::DataLossError("wrong"));
  ASSERT_OK_AND_ASSIGN(const MomentsOutcome outcome, Moments(kSpec));
  EXPECT_EQ(BitsOf(outcome.state.Root()), BitsOf(CpuState(kSpec).Root()));
  EXPECT_TRUE(absl::IsDataLoss(out->end.get_future().get()));
  pool_->Stop();
}

TEST_F(PoolTest, AnEmptyTaskEndsAtOnce) {
  ASSERT_OK_AND_ASSIGN(const MomentsOutcome outcome, Moments({.count = 0}));
  EXPECT_TRUE(outcome.state.subtrees().empty());
}

TEST(ProveTest, EveryQueueMustPass) {
  for (const int queue : {0, 1, 2}) {
    FakeDevice device("ze", 0);
    device.SpoilQueue(queue);
    EXPECT_EQ(absl::IsDataLoss(OpenTestedQueues(device).status()),
              queue < device.info().queues);
  }
}

TEST_F(PoolTest, RefusesWorkOnceStopped) {
  pool_->Stop();
  EXPECT_TRUE(absl::IsUnavailable(Moments(kSpec).status()));
}

}  // namespace
}  // namespace gammad
