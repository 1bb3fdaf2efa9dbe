#ifndef GAMMAD_SERVER_METRICS_H_
#define GAMMAD_SERVER_METRICS_H_

#include "absl/status/statusor.h"
#include "common/address.h"
#include "server/pool/pool.h"
#include "server/rpc/access_log.h"

namespace gammad {

// Serves /metrics to Prometheus until the process ends. The figures are read
// from the pool at each scrape. Gives the address with the port that the system
// chose in place of 0.
absl::StatusOr<Address> ServeMetrics(Pool& pool, Address address);

// Adds a call to the histograms of latency. Thread-safe.
void MeasureCall(const CallRecord& call);

}  // namespace gammad

#endif  // GAMMAD_SERVER_METRICS_H_
