// From clients' messages to what the pool runs. Nothing here has any effect.

#ifndef GAMMAD_SERVER_RPC_REQUESTS_H_
#define GAMMAD_SERVER_RPC_REQUESTS_H_

#include "absl/status/statusor.h"
#include "gammad/v1/sampler.pb.h"
#include "kernels/work/work.h"
#include "proto/convert.h"
#include "server/pool/array_source.h"
#include "server/pool/pool.h"

namespace gammad {

// The devices for a spec, if this daemon gives the bits that the caller
// expects.
absl::StatusOr<Selection> Select(const Pool& pool, const v1::Spec& message,
                                 const Work& work);
absl::Status CheckFingerprint(const v1::Spec& message, const Work& work);

// Refuses a message that has a field which this daemon does not know, at any
// depth. A newer client may mean other samples by it.
absl::Status CheckFieldsAreKnown(const google::protobuf::Message& message);

// The work that a call's first message asks for.
absl::StatusOr<Work> WorkOf(const v1::SampleEachRequest& first);

// The elements in each of the message's arrays. 0 if it has none.
absl::StatusOr<uint64_t> CountElements(const v1::SampleEachRequest& message);

// The arrays of any message of that call, which point into the message. Their
// values are not checked yet.
absl::StatusOr<OperandArrays> ArraysOf(const Work& work,
                                       const v1::SampleEachRequest& message);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_REQUESTS_H_
