#ifndef GAMMAD_SERVER_METRICS_H_
#define GAMMAD_SERVER_METRICS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "common/address.h"
#include "server/pool/pool.h"

namespace gammad {

// Serves /metrics to Prometheus while it lives. The figures are read from the
// pool at each scrape, so requests pay nothing for it.
class Metrics {
 public:
  static absl::StatusOr<std::unique_ptr<Metrics>> Start(Pool& pool,
                                                        const Address& address);

  virtual ~Metrics() = default;

  // With the port that the system chose in place of 0.
  virtual Address address() const = 0;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_METRICS_H_
