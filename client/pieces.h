#ifndef GAMMAD_CLIENT_PIECES_H_
#define GAMMAD_CLIENT_PIECES_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "client/client.h"

namespace gammad {

// Calls `summarize` on consecutive pieces of a spec that meet between blocks
// and take a fraction of a second each. Their results merge to the same bits as
// one call gives, so a long summary shows progress, can be cancelled, and loses
// only one piece with its daemon. Internal to the library.
absl::Status InPieces(const Spec& spec, const Progress& progress,
                      absl::FunctionRef<absl::Status(const Spec&)> summarize);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_PIECES_H_
