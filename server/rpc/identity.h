// Whose call this is.

#ifndef GAMMAD_SERVER_RPC_IDENTITY_H_
#define GAMMAD_SERVER_RPC_IDENTITY_H_

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "grpcpp/server_context.h"
#include "server/rpc/token_table.h"

namespace gammad {

struct IdentityOptions {
  std::shared_ptr<TokenTable> tokens;  // Null if none are asked for.
  bool client_certificates = false;
  std::vector<uid_t> admin_users;  // Beside the daemon's own.
};

struct Caller {
  // Whether it may see and cancel the requests of that tenant.
  bool Oversees(const std::string& other) const {
    return is_admin || other == tenant;
  }

  std::string peer;  // Where it calls from, for the log.
  absl::Status refusal;
  std::string tenant = "unauthenticated";
  bool is_admin = false;
};

// Logs a refusal.
Caller Identify(const grpc::CallbackServerContext& context,
                const IdentityOptions& options);

// Empty if the call has no such header.
absl::string_view HeaderOf(const grpc::CallbackServerContext& context,
                           const char* name);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_IDENTITY_H_
