// How each GPU kernel divides its work, and the local memory that it takes.
// README.md explains the design, and gives the kernels' arguments.
#ifndef GAMMAD_KERNELS_GPU_GEOMETRY_H_
#define GAMMAD_KERNELS_GPU_GEOMETRY_H_

#include "kernels/arithmetic/constants.h"
#include "kernels/columns/step.h"
#include "kernels/summaries/tally_plan.h"
#include "kernels/work/kernel_job.h"

namespace gammad {

// Powers of two, but for kWarpCount.
template <uint32_t kLaneCount, uint32_t kWarpCount, uint32_t kUnitSize,
          uint32_t kQueueSize>
struct Geometry {
  // The threads of a warp.
  static constexpr uint32_t kLanes = kLaneCount;
  // The warps of a group.
  static constexpr uint32_t kWarps = kWarpCount;
  static constexpr uint32_t kThreads = kWarps * kLanes;
  // The samples that a warp takes at a time.
  static constexpr uint32_t kUnit = kUnitSize;
  // The open samples that a warp can queue.
  static constexpr uint32_t kQueue = kQueueSize;

  static_assert(kUnit >= 2 * kRowSize, "two rows share their random words");
  static_assert(kUnit <= 32 * kLanes, "a lane has 32 bits for its samples");
  static_assert(kQueue >= kLanes, "a retry takes a sample for each lane");
};

// The most summaries that one group of the merge kernel merges.
constexpr uint32_t kMergeWidth = 256;

// The group that counts a replay. Only its first thread works.
constexpr uint32_t kReplayThreads = 32;

// A group of the kernels in which a thread takes one sample after another.
constexpr uint32_t kColumnThreads = 128;

// A warp's local memory in the reduce kernel.
template <typename G>
struct BlockSpace {
  double block[kBlockSize];
  // The queue is empty by the time that the block is summed.
  union {
    uint64_t queue[G::kQueue];
    double column_sums[kRowSize];
  };
  double inverse_unit;
  double centre;
  uint32_t zeros;
  uint32_t infinities;
};

// A group of the kernel for rows, and its local memory.
constexpr uint32_t kRowThreads = 256;
constexpr uint32_t kRowTile = 1024;

GAMMAD_FN uint32_t RowsInTile(uint32_t width) {
  return width > kRowTile                 ? 1
         : width < kRowTile / kRowThreads ? kRowThreads
                                          : kRowTile / width;
}

struct RowSpace {
  double g[kRowTile];
  double m[kRowTile];
  // Every variate is done before the first weight is made.
  union {
    uint32_t open[kRowTile];
    double weights[kRowTile];
  };
  double most[kRowThreads];
  double top[kRowThreads];
  double rest[kRowThreads];
  uint32_t opened;
};

// The same for the tally kernel.
constexpr uint32_t kTallyThreads = 256;
constexpr uint32_t kTallyLines = 1024;

struct TallyLine {
  uint32_t slot;
  uint32_t count;
  uint32_t sum[2];
};

struct TallySpace {
  TallyLine lines[kTallyLines];
};

// These numbers of warps were the fastest on an H100, but for the histogram's,
// which are the most that leave it the registers not to spill.
namespace cuda {

using FillGeometry = Geometry<32, 8, 1024, 128>;
using EachFillGeometry = Geometry<32, 8, 512, 128>;
using HistogramGeometry = Geometry<32, 12, 1024, 64>;
using ReduceGeometry = Geometry<32, 12, 1024, 256>;

// The groups that a multiprocessor is to run at once. More warps slow a fill
// down, likely because a retried sample's store then misses the cache.
constexpr uint32_t kFillGroups = 2;
constexpr uint32_t kEachFillGroups = 4;
constexpr uint32_t kStridedFillGroups = 2;
constexpr uint32_t kHistogramGroups = 2;
constexpr uint32_t kReduceGroups = 1;
constexpr uint32_t kRowGroups = 2;
constexpr uint32_t kTallyGroups = 6;
constexpr uint32_t kColumnGroups = 12;

// The local memory of a group of each kernel.

template <typename G>
struct FillSpace {
  uint64_t layers[kLayerCount];
  uint64_t queues[G::kWarps][G::kQueue];
};

// The software modules serve sm_75, which has no room for a copy of the edges.
template <bool kCopiesBinning>
struct HistogramSpace {
  uint64_t layers[kLayerCount];
  uint64_t binning[kCopiesBinning ? sizeof(Binning) / sizeof(uint64_t) : 1];
  uint32_t counts[kMaxPlaces + 2];
  uint64_t queues[HistogramGeometry::kWarps][HistogramGeometry::kQueue];
};

// Where the device has less, a launch leaves out the last warps.
struct ReduceSpace {
  uint64_t layers[kLayerCount];
  BlockSpace<ReduceGeometry> warps[ReduceGeometry::kWarps];
};

}  // namespace cuda

// A compute unit has 64 KiB of local memory, and four SIMDs whose lanes have
// 512 registers each. No AMD GPU has timed these.
namespace hip {

constexpr uint32_t kWaveSize = 64;

using FillGeometry = Geometry<kWaveSize, 4, 2048, 256>;
using EachFillGeometry = Geometry<kWaveSize, 4, 1024, 256>;
using HistogramGeometry = Geometry<kWaveSize, 12, 2048, 64>;
// With a block for each wave, the memory would hold only three. So four waves
// make one warp.
using ReduceGeometry = Geometry<4 * kWaveSize, 1, kBlockSize, 256>;

}  // namespace hip

// A group is one warp. An Xe core has 128 KiB of local memory for its 1,024
// lanes, so the kernels that need 16 KiB of it share that between 256.
namespace spirv {

// At 32 lanes a thread, Intel's compiler runs out of registers.
constexpr uint32_t kSubGroupSize = 16;

using FillGeometry = Geometry<kSubGroupSize, 1, 512, 64>;
using EachFillGeometry = Geometry<kSubGroupSize, 1, 512, 64>;
using HistogramGeometry = Geometry<256, 1, 8192, 512>;
using ReduceGeometry = Geometry<256, 1, kBlockSize, 256>;

}  // namespace spirv
}  // namespace gammad

#endif  // GAMMAD_KERNELS_GPU_GEOMETRY_H_
