// From what callers give to the work that the library does. Internal to it.
#ifndef GAMMAD_CLIENT_RESOLVE_H_
#define GAMMAD_CLIENT_RESOLVE_H_

#include "absl/status/statusor.h"
#include "client/sampler.h"
#include "kernels/work.h"

namespace gammad {

// Checks everything but the elements of arrays, as the daemon would, and fixes
// the seed.
absl::StatusOr<Work> ResolveWork(const Distribution& distribution,
                                 const Samples& samples);

// The two halves of a Request. An array of shapes takes the place of the
// scalar, which must be valid all the same.
absl::StatusOr<Distribution> GammaOf(const Request& request,
                                     const Parameters& arrays = {});
Samples SamplesOf(const Request& request);

// Whether a call to a daemon would take longer than to make these samples here.
bool IsQuickerInProcess(const Samples& samples);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_RESOLVE_H_
