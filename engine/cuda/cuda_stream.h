#ifndef GAMMAD_ENGINE_CUDA_CUDA_STREAM_H_
#define GAMMAD_ENGINE_CUDA_CUDA_STREAM_H_

#include <memory>

#include "absl/status/statusor.h"
#include "engine/cuda/cuda_context.h"
#include "engine/gpu/command_stream.h"

namespace gammad::cuda {

absl::StatusOr<std::unique_ptr<CommandStream>> OpenStream(
    std::shared_ptr<Context> context, Conversions conversions);

}  // namespace gammad::cuda

#endif  // GAMMAD_ENGINE_CUDA_CUDA_STREAM_H_
