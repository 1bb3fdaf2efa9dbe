// From what callers give to the work that the library does. Internal to it.
#ifndef GAMMAD_CLIENT_RESOLVE_H_
#define GAMMAD_CLIENT_RESOLVE_H_

#include "absl/status/statusor.h"
#include "gammad/array.h"
#include "gammad/device_queue.h"
#include "gammad/position.h"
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

// Refuses several dimensions for a summary.
absl::Status CheckSummarySize(std::span<const int64_t> dimensions);

// ResolveWork for a summary, which takes no arrays.
absl::StatusOr<Work> ResolveSummary(const Distribution& distribution,
                                    const Samples& samples);

using NamedValues = absl::InlinedVector<NamedValue, kMostOperands>;
NamedValues ValuesOf(const Distribution& distribution);

// For a work that has its row of the table. A name that it lacks is left out.
ArrayRefs ArraysOf(const Distribution& distribution, const Work& work);

// The work's own, or else that of the rows in the first array.
uint32_t WidthOf(const Work& work, const ArrayRefs& arrays);

// Gives a work its distribution and operands. CheckOutput must follow.
absl::Status BindDistribution(const Distribution& distribution, Work& work);

// Gives a function's work its operands. Unless it is `checked`, a bad scalar is
// no error, and makes every value NaN.
absl::Status BindFunction(std::span<NamedValue> values, bool checked,
                          Work& work);

// Writes the values of the work's function.
absl::Status EvaluateOnQueue(std::span<NamedValue> values,
                             const ArrayRefs& arrays,
                             std::span<const int64_t> dimensions,
                             StridedWork&& strided, void* out,
                             FillOptions options);

// The daemon judges the names. This keeps a message far below its 4 MiB.
absl::Status CheckDevices(const std::vector<std::string>& devices);

inline void PlaceAt(const Position& at, Work& work) {
  work.seed = at.seed;
  work.stream = at.stream;
  work.offset = at.offset;
}

// Such rows are made in this process, unless the caller has said where or how.
inline bool IsTooWideForADaemon(const Work& work) {
  return work.width > kMaxElements;
}
absl::Status MayStayHere(const Work& work, bool caller_is_silent);

absl::Status CheckDimensions(std::span<const int64_t> dimensions,
                             uint64_t count);

bool HasColumns(const Distribution& distribution);

class Rng;
struct Gamma;

// With no samples yet.
absl::StatusOr<Work> ResolveGamma(const Gamma& gamma);

// The samples from `at` on that fill an output.
absl::Status ResolveInProcess(const Distribution& distribution,
                              const Position& at, const Output& out,
                              const FillOptions& options, StridedWork& strided);

// Fills on the CPU, or launches on the options' queue.
absl::Status FillOnQueue(StridedWork&& strided, void* out,
                         const FillOptions& options);

// Those of a result's dimensions that count its samples: all but a whole row's.
absl::StatusOr<std::span<const int64_t>> SampleDimensions(
    const Work& work, std::span<const int64_t> of_result);

// FillOnQueue with a generator's next samples.
absl::Status FillNext(Rng& rng, StridedWork&& strided, void* out,
                      const FillOptions& options);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_RESOLVE_H_
