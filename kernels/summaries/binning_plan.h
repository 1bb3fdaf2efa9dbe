// What a histogram counts. Every target lays it out alike.
#ifndef GAMMAD_KERNELS_SUMMARIES_BINNING_PLAN_H_
#define GAMMAD_KERNELS_SUMMARIES_BINNING_PLAN_H_

#include "kernels/target.h"

namespace gammad {

constexpr uint32_t kMaxBins = 4096;
// A value is below the bins, in one, or above them.
constexpr uint32_t kMaxPlaces = kMaxBins + 2;
constexpr uint32_t kCellCount = 4096;

// Cuts the line into cells, evenly in x or in its logarithm.
struct CellMap {
  double low;
  double density;
  uint32_t logarithmic;
};

// A histogram's edges, with an index that leaves a step or two of search.
struct Binning {
  CellMap map;
  uint64_t checked_block;  // On a GPU, 1 + the block to count apart too, or 0.
  uint32_t edge_count;
  uint32_t first_step;  // Of a binary search that spans the fullest cell.
  uint16_t edges_before[kCellCount];
  double edges[kMaxBins + 2];  // NaN follows the last, and is never at most x.
};

}  // namespace gammad

#endif  // GAMMAD_KERNELS_SUMMARIES_BINNING_PLAN_H_
