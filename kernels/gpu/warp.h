// What the vendors' warp operations take and give. README.md lists those.
#ifndef GAMMAD_KERNELS_GPU_WARP_H_
#define GAMMAD_KERNELS_GPU_WARP_H_

#include "kernels/target.h"

namespace gammad {

// The sum of a number from each lane.
struct Tally {
  uint32_t before;  // Of the lanes before this one, in some order.
  uint32_t total;
};

struct Bounds {
  double min;
  double max;
};

}  // namespace gammad

#endif  // GAMMAD_KERNELS_GPU_WARP_H_
