// How the GPU kernels are launched, on any vendor's device. But for the merge,
// any number of groups will do.
//
//   gammad_fill(Job job, void* out)
//       Writes the job's samples to out.
//   gammad_each_fill(Job job, Strides strides, const double* shapes,
//                    const double* scales, void* out)
//       The same, with a shape and a scale for each sample.
//   gammad_histogram(Job job, const Binning* binning, uint32_t* counts)
//       Adds each of the job's samples to counts[its place]. Those of the
//       checked block also go to a second set of counts, after the first.
//   gammad_reduce(Job job, Summary* out)
//       Writes one summary for each of the job's blocks.
//   gammad_merge(const Summary* in, uint32_t width, Summary* out)
//       Group g merges the `width` summaries from in[g * width] into out[g].
//       width is a power of two, up to kGroupSize.
#ifndef GAMMAD_KERNELS_GPU_GEOMETRY_H_
#define GAMMAD_KERNELS_GPU_GEOMETRY_H_

#include "kernels/job.h"

namespace gammad {

// A group makes a block at a time, and each of its threads a column.
constexpr uint32_t kGroupSize = kRowSize;

}  // namespace gammad

#endif  // GAMMAD_KERNELS_GPU_GEOMETRY_H_
