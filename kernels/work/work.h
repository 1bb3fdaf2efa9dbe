// A piece of work on the host: a distribution's number, its operands, and which
// of its samples to make. Everything here follows from distributions/table.h.
#ifndef GAMMAD_KERNELS_WORK_WORK_H_
#define GAMMAD_KERNELS_WORK_WORK_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gammad/results.h"
#include "kernels/cpu/kernel.h"
#include "kernels/distributions/table.h"
#include "kernels/work/dtypes.h"
#include "kernels/work/kernel_job.h"

namespace gammad {

// offset + count is at most this.
constexpr uint64_t kIndexLimit = uint64_t{1} << 56;

// Some indices of a sequence.
struct Range {
  uint64_t end() const { return offset + count; }

  uint64_t offset;
  uint64_t count;
};

// The value of one parameter.
struct Operand {
  enum class Form {
    kScalar,
    kArray,            // A value for each sample, which travels apart.
    kReciprocalArray,  // The same, but each is 1 / value, as a rate is.
    kRow,              // Work::row, which every sample shares.
  };

  bool is_array() const {
    return form == Form::kArray || form == Form::kReciprocalArray;
  }
  bool operator==(const Operand&) const = default;

  double scalar = 0;  // No sample depends on it if this is an array.
  Form form = Form::kScalar;
};

using Operands = std::array<Operand, kMostOperands>;

namespace model {
struct Program;
}

// Everything that the bits of samples [offset, offset + count) depend on, but
// for the values in any arrays.
struct Work {
  size_t ArrayCount() const { return ArraysBefore(kMostOperands); }
  // Where an operand's array comes among them. Arrays keep the operands' order
  // wherever they lie side by side.
  size_t ArraysBefore(size_t operand) const {
    size_t count = 0;
#pragma GCC unroll 4
    for (size_t k = 0; k < kMostOperands; ++k)
      count += k < operand && operands[k].is_array() ? 1 : 0;
    return count;
  }
  // What the caller called an operand, such as "rate".
  const char* NameOf(size_t operand) const;
  // The values that the elements of an operand's array may have.
  Interval ElementRange(size_t operand) const;

  Spec spec() const { return {seed, stream, offset, count, dtype, log}; }
  Range range() const { return {offset, count}; }
  // The same work for other indices.
  Work Over(Range other) const {
    Work work = *this;
    work.offset = other.offset;
    work.count = other.count;
    return work;
  }

  // How many elements an array has for each sample, and how many values a
  // sample has. An array with a value for each row repeats it along the row.
  uint32_t elements() const { return std::max(width, 1U); }
  uint32_t values() const { return width != 0 && !component ? width : 1; }

  DistributionNumber distribution = kGamma;
  Operands operands = {};
  uint64_t seed = 0;
  uint64_t stream = 0;
  uint64_t offset = 0;
  uint64_t count = 0;
  Dtype dtype = Dtype::kF64;
  bool log = false;
  std::optional<double> floor = std::nullopt;  // In the caller's process only.

  // For a distribution whose samples are rows. The offset and count are of
  // rows.
  uint32_t width = 0;
  std::optional<uint32_t> component = std::nullopt;  // The only one to deliver.
  std::shared_ptr<const std::vector<double>> row = nullptr;

  // For a function, of which a scalar argument is bad. Every value is then NaN.
  bool all_bad = false;

  // If it is set, a sample is one of its scenarios, and the distribution only
  // stands in. Several results are a row.
  std::shared_ptr<const model::Program> model = nullptr;
  uint32_t model_effort = 0;
};

constexpr uint32_t kMostWidth = 1 << 28;

// The most elements of each array in one job of a device's Queue. It is also
// the widest row that a daemon takes.
constexpr size_t kMaxElements = 1 << 16;

inline uint64_t SampleBytes(const Work& work) {
  return uint64_t{work.values()} * SizeOf(work.dtype);
}
inline uint64_t BytesOf(const Work& work) {
  return work.count * SampleBytes(work);
}

// About how many gamma samples take as long as one of a Work or a KernelJob.
uint32_t EffortOf(DistributionNumber distribution, uint32_t width);
inline uint32_t EffortOf(const KernelJob& job) {
  return EffortOf(job.distribution, job.width);
}
inline uint32_t EffortOf(const Work& work) {
  return work.model ? work.model_effort
                    : EffortOf(work.distribution, work.width);
}

// How many samples of that effort, or width, are as much as `plain` of gamma's:
// at least 1, and a power of two if `plain` is.
inline uint64_t SamplesWorth(uint64_t plain, uint32_t effort) {
  return std::max<uint64_t>(plain / std::bit_ceil(effort), 1);
}

// The same for some work, but no fewer than the samples that a model makes side
// by side, if `plain` values hold those.
inline uint64_t SamplesWorth(uint64_t plain, const Work& work) {
  return std::max(
      SamplesWorth(plain, EffortOf(work)),
      work.model
          ? std::min<uint64_t>(SamplesWorth(plain, work.values()), kBlockSize)
          : 1);
}

// A seed from the system's entropy. It is below 2^53, so JSON keeps it.
uint64_t DrawSeed();

// What a caller gives, under the name of a parameter or of its reciprocal.
struct NamedValue {
  absl::string_view name;
  double scalar = 0;
  bool is_array = false;
};

// Each error below names the field, its value and what is allowed.

absl::StatusOr<DistributionNumber> DistributionNamed(absl::string_view name);
absl::StatusOr<DistributionNumber> FunctionNamed(absl::string_view name);
// Either of those.
absl::StatusOr<DistributionNumber> RowNamed(absl::string_view name);

// Matches values to parameters, checks the scalars, and fills in defaults.
absl::StatusOr<Operands> Bind(DistributionNumber distribution,
                              std::span<const NamedValue> values);

// The operand that a name, which Bind has accepted, stands for.
size_t OperandNamed(DistributionNumber distribution, absl::string_view name);

// Whether x is in the range, in every floating-point mode. False for
// subnormals, which CheckScalar judges.
inline bool IsPlainlyIn(const Interval& range, double x) {
  const uint64_t size = std::bit_cast<uint64_t>(x) << 1;
  return size - 1 >= (uint64_t{1} << 53) - 1 && range.Has(x) &&
         (size != 0 || std::bit_cast<uint64_t>(range.lowest) != 1);
}

// A parameter's value, from the number that was given for it or its reciprocal.
absl::StatusOr<double> CheckScalar(const Parameter& parameter, double given,
                                   bool reciprocal = false);

absl::Status CheckAlgorithm(uint64_t version);
absl::Status CheckIndices(uint64_t offset, uint64_t count);
// For a list of them, which starts at element `first` of the caller's.
absl::Status CheckListed(std::span<const uint64_t> indices, uint64_t first = 0);

// Checks what Bind has not: the indices, the dtype, any logarithms and rows,
// and scalars that must go together.
absl::Status CheckOutput(const Work& work);

// A summary is of scalar samples, with no arrays.
absl::Status CheckSummary(const Work& work);

// Why these values of the operands, each in its range, do not go together.
absl::Status BrokenRule(const Work& work, std::span<const double> values);

// For valid work. Its row, if it has one, must outlive the job.
KernelJob JobFor(const Work& work);

// With its scalars, whether or not they are used.
inline cpu::LoneSample LoneOf(const Work& work) {
  const auto& [a, b, c, d] = work.operands;
  return {work.distribution,
          {a.scalar, b.scalar, c.scalar, d.scalar},
          0,
          work.log,
          work.dtype};
}

}  // namespace gammad

#endif  // GAMMAD_KERNELS_WORK_WORK_H_
