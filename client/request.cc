#include "client/request.h"

#include "common/status_macros.h"

namespace gammad {

absl::StatusOr<Spec> Resolve(const Request& request) {
  GAMMAD_RETURN_IF_ERROR(CheckAlgorithm(request.algorithm));
  GAMMAD_ASSIGN_OR_RETURN(const double scale,
                          ResolveScale(request.scale, request.rate));
  const Spec spec = {.shape = request.shape,
                     .scale = scale,
                     .seed = request.seed ? *request.seed : DrawSeed(),
                     .stream = request.stream,
                     .offset = request.offset,
                     .count = request.count,
                     .dtype = request.dtype,
                     .log = request.log};
  GAMMAD_RETURN_IF_ERROR(Validate(spec));
  return spec;
}

}  // namespace gammad
