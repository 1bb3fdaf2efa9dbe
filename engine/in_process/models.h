// Models in the caller's process.
#ifndef GAMMAD_ENGINE_IN_PROCESS_MODELS_H_
#define GAMMAD_ENGINE_IN_PROCESS_MODELS_H_

#include <memory>
#include <span>

#include "absl/functional/function_ref.h"
#include "engine/device.h"

namespace gammad {

// Runs the work's scenarios, with a thread for each of one device's queues.
// `use` gets each slice's results, in any order.
absl::Status RunModel(
    const Work& work, std::span<const std::unique_ptr<Queue>> queues,
    const Progress& progress,
    absl::FunctionRef<absl::Status(const KernelJob&, Queue&)> use);

// The same, into memory that the device can write.
absl::Status FillFromModel(const Work& work, void* out,
                           std::span<const std::unique_ptr<Queue>> queues,
                           const Progress& progress);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_IN_PROCESS_MODELS_H_
