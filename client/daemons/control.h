// gammad.v1.Control, on all of a client's daemons. Internal to the library.
#ifndef GAMMAD_CLIENT_DAEMONS_CONTROL_H_
#define GAMMAD_CLIENT_DAEMONS_CONTROL_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "gammad/client.h"

namespace gammad {

// sampler.proto describes the fields of these two.
struct RequestReport {
  std::string daemon;
  std::string id;
  std::string tenant;
  std::string job;
  std::string work;
  uint64_t count;
  uint64_t done;
  double device_seconds;
  double seconds;
};

struct TenantReport {
  std::string daemon;
  std::string tenant;
  uint64_t running_calls;
  uint64_t memory_bytes;
  uint64_t calls;
  uint64_t samples;
  uint64_t bytes;
  double device_seconds;
  double queue_seconds;
};

// What the daemons that answered have said.
template <typename Row>
struct Listing {
  std::vector<Row> rows;
  uint64_t omitted = 0;
  size_t daemons = 0;   // That answered.
  absl::Status status;  // Of the first that did not.
};

Listing<RequestReport> ListCalls(const ClientOptions& options);
Listing<TenantReport> ListUsage(const ClientOptions& options);

// OK if any daemon had the request, since its client then gives up on all.
absl::Status CancelCall(const ClientOptions& options, const std::string& id);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_DAEMONS_CONTROL_H_
