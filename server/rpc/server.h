#ifndef GAMMAD_SERVER_RPC_SERVER_H_
#define GAMMAD_SERVER_RPC_SERVER_H_

#include <sys/types.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/address.h"
#include "server/pool/pool.h"
#include "server/rpc/access_log.h"

namespace gammad {

struct ServerOptions {
  std::vector<Address> listen;
  std::optional<gid_t> socket_group;
  // Files, for TCP. Each may be empty.
  std::string tls_certificate;
  std::string tls_key;
  std::string tls_client_ca;
  std::string tokens;
  // Who may see and cancel every tenant's requests, beside the daemon's user.
  std::vector<uid_t> admin_users = {0};
  absl::Duration stall_timeout = absl::Seconds(30);
  // Each hears of every call that ends, on any thread.
  std::vector<std::function<void(const CallRecord&)>> observers;
};

// Reads the files of credentials, as Server::Prepare would, and does no more.
absl::Status CheckCredentials(const ServerOptions& options);

// Reflection takes one for each call, and one more waits for the next.
inline constexpr int kReflectionThreads = 16;

// Beside this memory budget, gRPC cancels calls once its buffers take this
// much. The daemon closes connections once they cost twice as much.
inline uint64_t GrpcQuota(uint64_t budget) {
  return std::max<uint64_t>(budget / 16, 64 << 20);
}

// The sampler, control, health and reflection services on some addresses.
class Server {
 public:
  // Checks the credentials and locks the unix addresses. Call it before any GPU
  // is touched: a second daemon must leave the first alone.
  static absl::StatusOr<std::unique_ptr<Server>> Prepare(ServerOptions options,
                                                         uint64_t most_calls);

  virtual ~Server() = default;

  virtual absl::Status Listen(Pool& pool) = 0;

  // With the ports that the system chose in place of 0.
  virtual const std::vector<Address>& addresses() const = 0;

  // Reports NOT_SERVING, takes no new call, and gives the others `grace` to
  // end.
  virtual void Drain(absl::Duration grace) = 0;

  // Cancels what is left, and stops listening.
  virtual void Stop() = 0;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_SERVER_H_
