// Histograms on the host's side: from edges to what the kernels need.
#ifndef GAMMAD_KERNELS_SUMMARIES_BINNING_H_
#define GAMMAD_KERNELS_SUMMARIES_BINNING_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/work/kernel_job.h"

namespace gammad {

// 2 to kMaxBins + 1 edges, each above the last. They may be infinite.
absl::Status ValidateEdges(std::span<const double> edges);

absl::StatusOr<std::shared_ptr<const Binning>> MakeBinning(
    std::span<const double> edges);

// The counts of samples that have been made already, by the plainest search.
std::vector<uint32_t> PlacesOf(std::span<const double> values,
                               std::span<const double> edges);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_SUMMARIES_BINNING_H_
