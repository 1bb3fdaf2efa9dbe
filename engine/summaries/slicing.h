#ifndef GAMMAD_ENGINE_SUMMARIES_SLICING_H_
#define GAMMAD_ENGINE_SUMMARIES_SLICING_H_

#include <memory>
#include <span>
#include <string>

#include "engine/summaries/accumulators.h"

namespace gammad {

// Runs a range of a summary in this process, in slices worth so many blocks,
// with a thread for each of one device's queues.
absl::Status Accumulate(Accumulator& sum, Range range, uint64_t blocks,
                        std::span<const std::unique_ptr<Queue>> queues,
                        const std::string& device, const Progress& progress);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_SUMMARIES_SLICING_H_
