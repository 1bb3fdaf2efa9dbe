#ifndef GAMMAD_ENGINE_CHECKS_FINGERPRINT_H_
#define GAMMAD_ENGINE_CHECKS_FINGERPRINT_H_

#include <cstdint>

#include "kernels/work/work.h"

namespace gammad {

// Two builds whose digests differ give different bits. Both definitions are
// part of the protocol.

// A digest of all of a distribution's known answers, which every device matches
// before it serves. No other distribution has a part in it, so builds that
// offer different ones still agree on those that they share.
uint64_t Fingerprint(DistributionNumber distribution);

// A digest of some fixed gamma samples and their moments.
uint64_t GammaFingerprint();

// That of the work's distribution, or of all that a model can use.
uint64_t Fingerprint(const Work& work);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_CHECKS_FINGERPRINT_H_
