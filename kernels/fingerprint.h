#ifndef GAMMAD_KERNELS_FINGERPRINT_H_
#define GAMMAD_KERNELS_FINGERPRINT_H_

#include <cstdint>

namespace gammad {

// A digest of some fixed samples and their moments, as this process's own
// kernel makes them. Two builds with different digests give different bits. Its
// definition is part of the protocol.
uint64_t Fingerprint();

}  // namespace gammad

#endif  // GAMMAD_KERNELS_FINGERPRINT_H_
