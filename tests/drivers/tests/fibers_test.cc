// The CUDA stand-in's threads: barriers, votes and shuffles.
#include "tests/drivers/cuda/fibers.h"

#include <gtest/gtest.h>

#include <array>
#include <cstdint>

#include "tests/drivers/cuda/warp_shims.h"
#include "tests/drivers/tests/support.h"

namespace gammad::drivers::cuda {
namespace {

constexpr uint32_t kThreads = 256;
constexpr uint32_t kAll = ~0U;

void SyncWarp() { __syncwarp(kAll); }

// Counts the threads that see what thread (their number ^ bits) has written.
uint32_t PartnersSeen(uint32_t bits, void (*between)()) {
  std::array<bool, kThreads> written = {};
  uint32_t seen = 0;
  RunBlock(kThreads, 0, [&] {
    written[CurrentThread()] = true;
    between();
    if (written[CurrentThread() ^ bits]) ++seen;
  });
  return seen;
}

TEST(FibersTest, ABarrierOrdersTheBlockAndASyncOnlyItsWarp) {
  EXPECT_EQ(PartnersSeen(32, SyncThreads), kThreads);
  EXPECT_LT(PartnersSeen(32, SyncWarp), kThreads);
  EXPECT_EQ(PartnersSeen(1, SyncWarp), kThreads);
  EXPECT_LT(PartnersSeen(1, [] {}), kThreads);
}

TEST(FibersTest, NoOrderOfTwoThreadsCanBeReliedOn) {
  for (const uint32_t other : {1, 32}) {
    uint32_t first = 0;
    for (uint32_t seed = 0; seed < 64; ++seed) {
      bool ran = false;
      RunBlock(kThreads, seed, [&] {
        if (CurrentThread() == 0 && !ran) ++first;
        if (CurrentThread() == other) ran = true;
      });
    }
    EXPECT_GT(first, 0);
    EXPECT_LT(first, 64);
  }
}

TEST(FibersTest, VotesAndShufflesStayInTheirWarp) {
  RunBlock(kThreads, 0, [] {
    const uint32_t thread = CurrentThread();
    const uint32_t warp = thread / 32;
    EXPECT_EQ(__ballot_sync(kAll, CurrentLane() <= warp), (2U << warp) - 1);
    EXPECT_EQ(__any_sync(kAll, thread == 70), warp == 2 ? 1 : 0);
    EXPECT_EQ(__reduce_min_sync(kAll, ~thread), ~(32 * warp + 31));
    EXPECT_EQ(__shfl_sync(kAll, thread, 37), 32 * warp + 5);
    EXPECT_EQ(__shfl_up_sync(kAll, thread, 3),
              CurrentLane() < 3 ? thread : thread - 3);
    EXPECT_EQ(__shfl_xor_sync(kAll, thread + 0.1, 9), (thread ^ 9) + 0.1);
  });
}

TEST(FibersTest, CatchesLanesThatDisagree) {
  const auto run = [](void (*lane_3)()) {
    RunBlock(kThreads, 0, [lane_3] {
      if (CurrentThread() == 3) return lane_3();
      __any_sync(kAll, 1);
    });
  };
  run([] { __any_sync(kAll, 0); });
  EXPECT_MISUSE(run([] {}), "lane 3 to the kernel's end");
  EXPECT_MISUSE(run([] { __shfl_sync(kAll, 1, 0); }), "lane 3 to __shfl_sync");
  EXPECT_MISUSE(run(SyncThreads), "lane 3 to __syncthreads");
  EXPECT_MISUSE(run([] { __any_sync(8, 0); }), "leaves out some lanes");
}

TEST(FibersTest, CatchesAWarpThatMissesABarrier) {
  const auto diverge = [] {
    if (CurrentThread() >= 32) SyncThreads();
  };
  EXPECT_MISUSE(RunBlock(kThreads, 0, diverge), "only some threads");
}

}  // namespace
}  // namespace gammad::drivers::cuda
