#ifndef GAMMAD_SERVER_RPC_SERVER_H_
#define GAMMAD_SERVER_RPC_SERVER_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/address.h"
#include "server/pool/pool.h"

namespace gammad {

// The sampler, health and reflection services on some addresses.
class Server {
 public:
  // The caller holds the locks of the unix addresses.
  static absl::StatusOr<std::unique_ptr<Server>> Start(
      Pool& pool, std::vector<Address> addresses);

  virtual ~Server() = default;

  // With the ports that the system chose in place of 0.
  virtual const std::vector<Address>& addresses() const = 0;

  // Reports NOT_SERVING, takes no new call, and gives the others `grace` to
  // end.
  virtual void Drain(absl::Duration grace) = 0;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_SERVER_H_
