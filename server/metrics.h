#ifndef GAMMAD_SERVER_METRICS_H_
#define GAMMAD_SERVER_METRICS_H_

#include "absl/status/statusor.h"
#include "common/address.h"
#include "server/pool/pool.h"

namespace gammad {

// Serves /metrics to Prometheus until the process ends. The figures are read
// from the pool at each scrape, so requests pay nothing for it. Gives the
// address with the port that the system chose in place of 0.
absl::StatusOr<Address> ServeMetrics(Pool& pool, Address address);

}  // namespace gammad

#endif  // GAMMAD_SERVER_METRICS_H_
