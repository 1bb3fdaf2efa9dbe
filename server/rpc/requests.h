// From clients' messages to what the pool runs. Nothing here has any effect.

#ifndef GAMMAD_SERVER_RPC_REQUESTS_H_
#define GAMMAD_SERVER_RPC_REQUESTS_H_

#include <string>

#include "absl/status/statusor.h"
#include "gammad/v1/sampler.pb.h"
#include "kernels/spec.h"
#include "server/pool/feed.h"

namespace gammad {

// A spec whose scalars are left out where there are columns.
absl::StatusOr<Spec> FromProto(v1::Spec message, Columns columns);

// A message's arrays, whose values are not checked yet. They point into it.
absl::StatusOr<FedElements> ElementsOf(const v1::SampleEachRequest& message);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_REQUESTS_H_
