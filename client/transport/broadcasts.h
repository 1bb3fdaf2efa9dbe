#ifndef GAMMAD_CLIENT_TRANSPORT_BROADCASTS_H_
#define GAMMAD_CLIENT_TRANSPORT_BROADCASTS_H_

#include <memory>

#include "gammad/v1/sampler.pb.h"
#include "kernels/work/strided.h"

namespace gammad {

// A spec that has only broadcasts: the arrays whose values each serve two or
// more elements, as many as fit in a message. Null if there are none. Internal
// to the library.
std::shared_ptr<const v1::Spec> FindBroadcasts(const StridedWork& strided);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_TRANSPORT_BROADCASTS_H_
