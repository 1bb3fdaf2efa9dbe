// What names a range of samples, and its limits.
#ifndef GAMMAD_KERNELS_SPEC_H_
#define GAMMAD_KERNELS_SPEC_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "kernels/job.h"

namespace gammad {

constexpr uint32_t kAlgorithmVersion = 1;

// offset + count is at most this.
constexpr uint64_t kIndexLimit = uint64_t{1} << 56;

// Those that every distribution has.
inline constexpr std::array kDtypes = {Dtype::kF64, Dtype::kF32, Dtype::kF16,
                                       Dtype::kBf16};

absl::string_view NameOf(Dtype dtype);

// Element i of an array at any alignment.
template <typename T>
T ReadElement(const std::byte* data, size_t i) {
  T value;
  std::memcpy(&value, data + i * sizeof(T), sizeof(T));
  return value;
}

// The same for an array of samples.
double Widen(Dtype dtype, const std::byte* data, size_t i);

// Everything that the bits of samples [offset, offset + count) depend on.
struct Spec {
  double shape = 1;
  double scale = 1;
  uint64_t seed = 0;
  uint64_t stream = 0;
  uint64_t offset = 0;
  uint64_t count = 0;
  Dtype dtype = Dtype::kF64;
  bool log = false;
};

// Each error names the field, its value and what is allowed.
absl::Status Validate(const Spec& spec);
absl::Status CheckAlgorithm(uint64_t version);

// The scale that a caller means by a scale, a rate or neither.
absl::StatusOr<double> ResolveScale(std::optional<double> scale,
                                    std::optional<double> rate);

// A seed from the system's entropy. It is below 2^53, so JSON keeps it.
uint64_t DrawSeed();

// For a valid spec.
Job MakeJob(const Spec& spec);

// The same sequence over other indices.
inline Job Slice(Job job, uint64_t offset, uint64_t count) {
  job.offset = offset;
  job.count = count;
  return job;
}

}  // namespace gammad

#endif  // GAMMAD_KERNELS_SPEC_H_
