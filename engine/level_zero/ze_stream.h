#ifndef GAMMAD_ENGINE_LEVEL_ZERO_ZE_STREAM_H_
#define GAMMAD_ENGINE_LEVEL_ZERO_ZE_STREAM_H_

#include <memory>

#include "absl/status/statusor.h"
#include "engine/gpu/command_stream.h"
#include "engine/level_zero/ze_context.h"

namespace gammad::ze {

// `engine` is one of the tile's compute engines.
absl::StatusOr<std::unique_ptr<CommandStream>> OpenStream(
    std::shared_ptr<Context> context, Conversions conversions, uint32_t engine);

}  // namespace gammad::ze

#endif  // GAMMAD_ENGINE_LEVEL_ZERO_ZE_STREAM_H_
