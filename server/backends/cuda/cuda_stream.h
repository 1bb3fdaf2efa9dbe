#ifndef GAMMAD_SERVER_BACKENDS_CUDA_CUDA_STREAM_H_
#define GAMMAD_SERVER_BACKENDS_CUDA_CUDA_STREAM_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/backends/cuda/cuda_context.h"
#include "server/backends/gpu/stream.h"

namespace gammad::cuda {

absl::StatusOr<std::unique_ptr<Stream>> OpenStream(
    std::shared_ptr<Context> context, Conversions conversions);

}  // namespace gammad::cuda

#endif  // GAMMAD_SERVER_BACKENDS_CUDA_CUDA_STREAM_H_
