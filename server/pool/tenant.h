#ifndef GAMMAD_SERVER_POOL_TENANT_H_
#define GAMMAD_SERVER_POOL_TENANT_H_

#include <atomic>
#include <cstdint>
#include <string>

#include "server/pool/fair_share.h"

namespace gammad {

// Those who share one allowance: a user of the node, the holders of a named
// token or of a certificate's subject, or all who call over TCP with neither.
struct Tenant {
  std::string name;

  // Its place in the scheduler's order, and its tasks'. Under that one's lock.
  double service = 0;
  FairClock tasks;

  // Totals, for metrics.
  std::atomic<uint64_t> samples = 0;
  std::atomic<uint64_t> bytes = 0;
  std::atomic<uint64_t> stalls = 0;
  std::atomic<double> queue_seconds = 0;  // From submission to the first slice.
  std::atomic<double> device_seconds = 0;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_TENANT_H_
