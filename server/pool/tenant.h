#ifndef GAMMAD_SERVER_POOL_TENANT_H_
#define GAMMAD_SERVER_POOL_TENANT_H_

#include <atomic>
#include <cstdint>
#include <string>

#include "server/pool/fair_share.h"

namespace gammad {

// A tenant's place in the scheduler's order, and that of its tasks.
struct Share {
  double service = 0;
  FairClock tasks;
};

// Those who share one allowance: the holders of a named token or of a
// certificate's subject, or all local callers.
struct Tenant {
  std::string name;
  Share share;  // Under the scheduler's lock.

  // Totals, for metrics.
  std::atomic<uint64_t> samples = 0;
  std::atomic<uint64_t> bytes = 0;
  std::atomic<uint64_t> stalls = 0;
  std::atomic<double> queue_seconds = 0;  // From submission to the first slice.
  std::atomic<double> device_seconds = 0;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_TENANT_H_
