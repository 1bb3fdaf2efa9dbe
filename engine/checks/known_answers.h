// The answers that the reference implementation gives. Every device must match
// them before it serves.
#ifndef GAMMAD_ENGINE_CHECKS_KNOWN_ANSWERS_H_
#define GAMMAD_ENGINE_CHECKS_KNOWN_ANSWERS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/work/kernel_job.h"
#include "kernels/work/work.h"

namespace gammad {

struct KnownAnswer {
  const char* name;
  Work work;
  uint64_t digest;     // Of the samples' bytes.
  MomentSums summary;  // Whole rows have none.
};

std::vector<KnownAnswer> KnownAnswers(DistributionNumber distribution);

// 64-bit FNV-1a.
uint64_t Digest(std::span<const std::byte> bytes);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_CHECKS_KNOWN_ANSWERS_H_
