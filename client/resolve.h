// From what callers give to the work that the library does. Internal to it.
#ifndef GAMMAD_CLIENT_RESOLVE_H_
#define GAMMAD_CLIENT_RESOLVE_H_

#include "absl/status/statusor.h"
#include "gammad/device_queue.h"
#include "gammad/request.h"
#include "kernels/work/strided.h"

namespace gammad {

// Work with the arrays of its operands.
struct BoundWork {
  bool has_columns() const {
    return std::ranges::any_of(columns, [](const Column& c) { return !!c; });
  }

  StridedWork strided;
  std::array<Column, kMostOperands> columns =
      {};  // Null for any other operand.
};

// Checks everything but the elements of arrays, as the daemon would, and fixes
// the seed.
absl::StatusOr<Work> ResolveWork(const Distribution& distribution,
                                 const Samples& samples);

// The same with its arrays, which are in host memory.
absl::StatusOr<BoundWork> ResolveFill(const Distribution& distribution,
                                      const Samples& samples);

// The same for a summary, which takes no arrays.
absl::StatusOr<Work> ResolveSummary(const Distribution& distribution,
                                    const Samples& samples);

// What ResolveWork does once it knows the row of the table.
absl::Status BindArguments(const Distribution& distribution, Work& work);

// Such rows are made in this process, unless the caller has said where or how.
inline bool IsTooWideForADaemon(const Work& work) {
  return work.width > kMaxElements;
}
absl::Status MayStayHere(const Work& work, bool caller_is_silent);

absl::Status CheckDimensions(const Samples& samples);

bool HasColumns(const Distribution& distribution);

// Adds the distribution's Arrays to its work, for a result of these dimensions.
absl::StatusOr<StridedWork> ResolveArrays(const Distribution& distribution,
                                          const Work& work,
                                          std::span<const int64_t> dimensions);

class Rng;
struct Gamma;

// With no samples yet.
absl::StatusOr<Work> ResolveGamma(const Gamma& gamma);

// One sample, with the least ado, from scalars that Bind has given.
absl::StatusOr<double> NextOf(Rng& rng, DistributionNumber distribution,
                              const Operands& operands, bool log);

// Fills on the CPU, or launches on the options' queue.
absl::Status FillOnQueue(StridedWork strided, void* out,
                         const FillOptions& options);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_RESOLVE_H_
