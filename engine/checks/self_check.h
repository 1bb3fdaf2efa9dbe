// How a device proves itself before it serves.
#ifndef GAMMAD_ENGINE_CHECKS_SELF_CHECK_H_
#define GAMMAD_ENGINE_CHECKS_SELF_CHECK_H_

#include <random>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "engine/device.h"
#include "kernels/work/kernel_job.h"

namespace gammad {

constexpr uint32_t kScatteredWidth = 5;

// Valid values of an operand, within a factor of 1,024 of its examples. Any
// kScatteredWidth neighbours are a valid row.
void Scatter(DistributionNumber distribution, size_t operand,
             std::mt19937_64& random, std::span<double> values);

// The samples of a job, in one launch.
absl::StatusOr<Buffer> FillOnHost(Device& device, Queue& queue,
                                  const KernelJob& job);

// Runs a module on the reference's known answers. A GPU then repeats what the
// CPU makes of launches that span several grid strides, so the CPU must have
// passed first. Wrong bits give DATA_LOSS. It overwrites the queue's elements.
absl::Status SelfTest(Device& device, Queue& queue, Module module);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_CHECKS_SELF_CHECK_H_
