// From clients' messages to what the pool runs. Nothing here has any effect.

#ifndef GAMMAD_SERVER_RPC_REQUESTS_H_
#define GAMMAD_SERVER_RPC_REQUESTS_H_

#include <string>

#include "absl/status/statusor.h"
#include "gammad/v1/sampler.pb.h"
#include "kernels/spec.h"
#include "proto/convert.h"
#include "server/pool/array_source.h"
#include "server/pool/pool.h"

namespace gammad {

// The devices for a spec, if this daemon gives the bits that the caller
// expects.
absl::StatusOr<Selection> Select(const Pool& pool, const v1::Spec& message);
absl::Status CheckFingerprint(const v1::Spec& message);

// A spec whose scalars are left out where there are columns.
absl::StatusOr<Spec> FromProto(v1::Spec message, Columns columns);

// A message's arrays, whose values are not checked yet. They point into it.
absl::StatusOr<OperandArrays> ElementsOf(const v1::SampleEachRequest& message);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_REQUESTS_H_
