#include "engine/summaries/accumulators.h"

#include <algorithm>
#include <random>

#include "engine/cpu/cpu_device.h"
#include "kernels/summaries/binning.h"
#include "kernels/work/elements.h"
#include "tests/support/testing.h"

namespace gammad {
namespace {

Work ComponentOfRows(uint32_t width) {
  Work work = {.distribution = *DistributionNamed("dirichlet"),
               .seed = 5,
               .offset = 1000,
               .count = 3500,
               .width = width,
               .component = 3};
  EXPECT_TRUE(ShareRow(std::vector(width, 0.7), work).ok());
  return work;
}

TEST(AccumulatorTest, ASliceOfWideRowsIsNoMoreWorkThanOneOfGamma) {
  constexpr uint64_t kBlocks = 128;
  for (const uint32_t width : {5, 100, 129, 4000, 65536}) {
    const MomentsAccumulator sum(ComponentOfRows(width));
    EXPECT_LE(sum.SliceSize(kBlocks) * width, kBlocks * kBlockSize) << width;
  }
}

TEST(AccumulatorTest, SlicesThatSplitBlocksGiveTheSameBitsInAnyOrder) {
  const Work work = ComponentOfRows(300);
  const std::unique_ptr<Queue> queue = NewCpuQueue();
  ASSERT_OK_AND_ASSIGN(const auto binning,
                       MakeBinning(std::vector{0.0, 0.001, 0.004, 0.01}));
  MomentsAccumulator moments(work);
  HistogramAccumulator histogram(work, binning);
  std::vector<Range> slices;
  for (uint64_t at = work.offset; at < work.range().end();
       at = slices.back().end())
    slices.push_back({at, std::min(64 - at % 64, work.range().end() - at)});
  std::ranges::shuffle(slices, std::mt19937(work.seed));
  for (const Range slice : slices) {
    ASSERT_OK(moments.Take(slice, *queue, "cpu"));
    ASSERT_OK(histogram.Take(slice, *queue, "cpu"));
  }

  ASSERT_OK_AND_ASSIGN(const MomentsState whole,
                       ReduceOn(*queue, JobFor(work)));
  EXPECT_TRUE(SameBits(moments.state().Root(), whole.Root()));
  ASSERT_OK_AND_ASSIGN(const auto counts,
                       queue->Histogram(JobFor(work), *binning));
  EXPECT_TRUE(std::ranges::equal(histogram.counts(), counts));
}

}  // namespace
}  // namespace gammad
