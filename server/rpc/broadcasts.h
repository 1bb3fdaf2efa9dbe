#ifndef GAMMAD_SERVER_RPC_BROADCASTS_H_
#define GAMMAD_SERVER_RPC_BROADCASTS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "gammad/v1/sampler.pb.h"
#include "server/pool/broadcasts.h"
#include "server/rpc/call.h"

namespace gammad {

// Those of the message that `work` was read from. No element of the work's
// samples then lies outside the values.
absl::StatusOr<std::shared_ptr<Broadcasts>> ParseBroadcasts(
    const v1::Spec& message, const Work& work);

// The same on the call's budget. Null if it has none.
absl::StatusOr<std::shared_ptr<const Broadcasts>> ReadBroadcasts(
    const v1::Spec& message, const Work& work, const Call& call);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_BROADCASTS_H_
