#ifndef GAMMAD_CLIENT_DAEMONS_CONNECT_H_
#define GAMMAD_CLIENT_DAEMONS_CONNECT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "client/daemons/daemons.h"

namespace gammad {

// The daemons that the options name, once one has answered or the client has
// fallen back. It waits for a daemon that may be restarting, but not at an
// address where waiting cannot help. Internal to the library.
absl::StatusOr<std::shared_ptr<const Daemons>> ConnectToDaemons(
    const ClientOptions& options,
    const std::shared_ptr<Cancellation>& cancellation);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_DAEMONS_CONNECT_H_
