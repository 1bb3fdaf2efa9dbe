// Who gets the devices and the memory. Order and counts are at stake, never
// speed.

#include <sched.h>

#include <array>
#include <cstdlib>
#include <thread>

#include "absl/time/clock.h"
#include "server/pool/pace.h"
#include "server/pool/placement.h"
#include "tests/pool/fixture.h"

namespace gammad {
namespace {

TEST_F(PoolTest, ATenantGetsNoMoreForMoreCalls) {
  fakes_[1]->Intercept([](const KernelJob&) {
    absl::SleepFor(absl::Milliseconds(1));
    return absl::OkStatus();
  });
  constexpr int kCalls = 9;
  for (int i = 0; i < kCalls; ++i)
    StartMoments({.count = kIndexLimit}, {"cuda"}, "many");
  const double before = TenantNamed("many").device_seconds;
  ASSERT_OK(StartMoments({.count = 1000 * 4 * kBlockSize}, {"cuda"}, "one")
                .outcome.get()
                .status());
  // Shared by call, this would be kCalls.
  EXPECT_NEAR((TenantNamed("many").device_seconds - before) /
                  TenantNamed("one").device_seconds,
              1, 0.5);
}

TEST_F(PoolTest, ASmallCallWaitsForASliceOfAnEndlessOne) {
  std::atomic<int> slices = 0;
  std::atomic<int> slices_before_small = -1;
  absl::Notification submitted;
  fakes_[1]->Intercept([&](const KernelJob& job) {
    submitted.WaitForNotification();
    if (job.count == 10) slices_before_small = slices.load();
    ++slices;
    absl::SleepFor(absl::Milliseconds(20));
    return absl::OkStatus();
  });
  Summarizing endless = StartMoments({.count = kIndexLimit}, {"cuda"});
  Summarizing small = StartMoments({.count = 10}, {"cuda"});
  submitted.Notify();
  ASSERT_OK(small.outcome.get().status());
  // The two that were running, and at most one more on each queue.
  EXPECT_LE(slices_before_small, 4);

  pool_->scheduler().Cancel(endless.task.get(), absl::CancelledError(""));
  const int at_cancel = slices;
  EXPECT_TRUE(absl::IsCancelled(endless.outcome.get().status()));
  EXPECT_LE(slices - at_cancel, fakes_[1]->info().queues);
}

TEST_F(PoolTest, SmallCallsThatKeepComingDoNotStarveALongOne) {
  // Each small slice adds another small call, so some are always waiting.
  constexpr int kMostSmall = 5000;
  std::atomic<int> small = 0;
  std::atomic<bool> done = false;
  fakes_[1]->Intercept([&](const KernelJob& job) {
    absl::SleepFor(absl::Milliseconds(1));
    if (job.count == 10 && !done && ++small < kMostSmall)
      StartMoments({.count = 10}, {"cuda"});
    return absl::OkStatus();
  });
  for (int i = 0; i < 8; ++i) StartMoments({.count = 10}, {"cuda"});
  const absl::Status status =
      Moments({.count = 10 * 4 * kBlockSize}, {"cuda"}).status();
  done = true;
  pool_->Stop();
  ASSERT_OK(status);
  EXPECT_LT(small, kMostSmall);
}

TEST_F(PoolTest, HundredsOfRingsLeaveRoomForCalls) {
  Admission& admission = pool_->admission();
  const Tenant& tenant = TenantNamed("local");
  std::vector<Reservation> rings(200);
  for (Reservation& ring : rings) {
    const RingLayout layout = RingLayout::For(
        {.count = kIndexLimit}, 1000, Memory::kDevice, admission.Room(tenant));
    ASSERT_OK_AND_ASSIGN(ring,
                         admission.Reserve(tenant, layout.ChargedBytes()));
  }
  ASSERT_OK(pool_->buffers().Reserve(tenant, FillTask::kWindowChunks).status());
}

TEST_F(PoolTest, ASmallCallUsesOneDevice) {
  ASSERT_OK_AND_ASSIGN(const MomentsOutcome outcome, Moments({.count = 5000}));
  EXPECT_EQ(outcome.devices.size(), 1);
}

TEST(Pace, RestsOnlyADeviceThatIsFarSlowerThanTheBest) {
  Pace pace;
  pace.Record(0, 1000, absl::Seconds(100));
  EXPECT_FALSE(pace.Rests(0));
  pace.Record(1, 1000, absl::Seconds(10));
  pace.Record(2, 1000, absl::Seconds(30));
  pace.Record(0, 1000, absl::Seconds(100));
  EXPECT_FALSE(pace.Rests(0));
  pace.Record(0, 1000, absl::Seconds(100));
  EXPECT_TRUE(pace.Rests(0));
  EXPECT_FALSE(pace.Rests(1) || pace.Rests(2));
  for (const size_t device : {1, 2, 2})
    pace.Record(device, 1000, absl::Seconds(90));
  EXPECT_FALSE(pace.Rests(2));
}

TEST(Admission, HoldsEachTenantToItsCapAndAllToTheTotal) {
  Admission admission({3, 100}, {2, 60});
  const Tenant& a = **admission.TenantNamed("a");
  const Tenant& b = **admission.TenantNamed("b");
  ASSERT_OK_AND_ASSIGN(Reservation first, admission.Reserve(a, 60));
  EXPECT_TRUE(absl::IsResourceExhausted(admission.Reserve(a, 1).status()));
  EXPECT_TRUE(absl::IsResourceExhausted(admission.Reserve(b, 41).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(admission.Reserve(b, 61).status()));
  first.reset();
  ASSERT_OK(admission.Reserve(b, 60).status());

  const std::array calls = {admission.AdmitCall(a), admission.AdmitCall(a),
                            admission.AdmitCall(a), admission.AdmitCall(b),
                            admission.AdmitCall(b)};
  for (size_t i = 0; i < calls.size(); ++i)
    EXPECT_EQ(calls[i].ok(), i != 2 && i != 4) << i;
}

TEST(BufferCache, IdleBuffersMakeWayForReservations) {
  constexpr uint64_t kOne = BufferCache::kBufferBytes;
  Admission admission({1, 4 * kOne}, {1, 4 * kOne});
  FakeDevice device("ze", 0);
  BufferCache cache(admission);
  ASSERT_OK(
      (std::array{cache.Take(device), cache.Take(device), cache.Take(device)}
           .back()
           .status()));
  EXPECT_EQ(cache.idle_bytes(), 3 * kOne);
  ASSERT_OK_AND_ASSIGN(
      const Reservation ring,
      admission.Reserve(**admission.TenantNamed("a"), 3 * kOne));
  cache.Trim();
  EXPECT_EQ(cache.idle_bytes(), kOne);
}

// The mask of a new thread that starts with `given` and then moves near a
// device.
std::set<int> MaskNear(const std::string& pci_address,
                       const std::set<int>& given) {
  std::set<int> result;
  std::jthread([&] {
    cpu_set_t mask;
    CPU_ZERO(&mask);
    for (const int cpu : given) CPU_SET(cpu, &mask);
    if (sched_setaffinity(0, sizeof(mask), &mask) != 0) return;
    Placement().MoveNear(pci_address);
    sched_getaffinity(0, sizeof(mask), &mask);
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu, &mask)) result.insert(cpu);
    }
  }).join();
  return result;
}

// hwloc is told that CPUs 0 and 1 are two NUMA nodes, with a card on each.
TEST(Placement, NarrowsTheGivenMaskToTheDevicesNode) {
  const std::set<int> both = {0, 1};
  if (MaskNear("", both) != both)
    GTEST_SKIP() << "this process may not use CPUs 0 and 1";
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs.
  setenv("HWLOC_XMLFILE", GAMMAD_TWO_NODES_XML, 1);
  setenv("HWLOC_THISSYSTEM", "1", 1);
  EXPECT_EQ(MaskNear("0000:18:00.0", both), std::set{0});
  EXPECT_EQ(MaskNear("0001:18:00.0", both), std::set{1});
  EXPECT_EQ(MaskNear("0001:18:00.0", {0}), std::set{0});
  EXPECT_EQ(MaskNear("0002:18:00.0", both), both);
  unsetenv("HWLOC_XMLFILE");
  unsetenv("HWLOC_THISSYSTEM");
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace
}  // namespace gammad
