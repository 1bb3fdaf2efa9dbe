// Exact order statistics of samples that are never stored. Internal to the
// library.
//
// The first pass tallies a narrow window around each quantile of the exact
// distribution. Each later pass makes the samples again, and tallies the one
// slot that holds the wanted rank, until that slot has one value. The guess
// affects only the number of passes.
#ifndef GAMMAD_CLIENT_QUANTILES_H_
#define GAMMAD_CLIENT_QUANTILES_H_

#include <set>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "client/sampler.h"
#include "kernels/tally.h"
#include "kernels/work.h"

namespace gammad {

struct TallyResult {
  Spec spec;
  TallyPlan plan;
  SlotTotals totals = {};
  std::set<std::string> devices = {};
};

// Fills in the totals and the devices of one pass over all the work's samples.
using TallyPass =
    absl::FunctionRef<absl::Status(TallyResult&, const Progress&)>;

absl::StatusOr<QuantilesResult> FindQuantiles(const Work& work,
                                              std::vector<double> probabilities,
                                              const Progress& progress,
                                              TallyPass pass);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_QUANTILES_H_
