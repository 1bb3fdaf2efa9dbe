#include "kernels/spec.h"

#include <bit>
#include <cmath>
#include <random>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "kernels/cpu/float_mode.h"
#include "kernels/cpu/kernel.h"

namespace gammad {
namespace {

absl::Status CheckPositive(absl::string_view field, double value) {
  if (std::isfinite(value) && value > 0) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      field, " is ", Shortest(value), "; it must be finite and above 0"));
}

double WidenF16(uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double magnitude = HUGE_VAL;
  if (exponent == 0) {
    magnitude = std::ldexp(fraction, -24);
  } else if (exponent < 31) {
    magnitude = std::ldexp(fraction + 1024, exponent - 25);
  }
  return bits >> 15 == 0 ? magnitude : -magnitude;
}

}  // namespace

absl::string_view NameOf(Dtype dtype) {
  constexpr std::array kNames = {"f64", "f32", "f16", "bf16"};
  return kNames.at(static_cast<size_t>(dtype));
}

double Widen(Dtype dtype, const std::byte* data, size_t i) {
  static_assert(std::endian::native == std::endian::little,
                "samples are delivered as they lie in memory");
  if (dtype == Dtype::kF64) return ReadElement<double>(data, i);
  if (dtype == Dtype::kF32) return ReadElement<float>(data, i);
  const auto bits = ReadElement<uint16_t>(data, i);
  return dtype == Dtype::kF16 ? WidenF16(bits)
                              : std::bit_cast<float>(uint32_t{bits} << 16);
}

absl::Status Validate(const Spec& spec) {
  const cpu::DefaultFloatMode mode;
  GAMMAD_RETURN_IF_ERROR(CheckPositive("shape", spec.shape));
  GAMMAD_RETURN_IF_ERROR(CheckPositive("scale", spec.scale));
  if (spec.offset > kIndexLimit || spec.count > kIndexLimit - spec.offset) {
    return absl::InvalidArgumentError(
        absl::StrCat("offset is ", spec.offset, " and count is ", spec.count,
                     "; their sum must be at most 2^56 (", kIndexLimit, ")"));
  }
  return absl::OkStatus();
}

absl::Status CheckAlgorithm(uint64_t version) {
  if (version == kAlgorithmVersion) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "algorithm is ", version, "; the only version is ", kAlgorithmVersion));
}

absl::StatusOr<double> ResolveScale(std::optional<double> scale,
                                    std::optional<double> rate) {
  if (!rate) return scale.value_or(1);
  if (scale) {
    return absl::InvalidArgumentError(
        absl::StrCat("scale is ", Shortest(*scale), " and rate is ",
                     Shortest(*rate), "; give only one of them"));
  }
  const cpu::DefaultFloatMode mode;
  // Volatile, so that the division stays inside the mode.
  const volatile double divisor = *rate;
  GAMMAD_RETURN_IF_ERROR(CheckPositive("rate", divisor));
  const volatile double reciprocal = 1 / divisor;
  if (std::isinf(reciprocal)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "rate is ", Shortest(*rate),
        "; it must be above 2^-1024 (about 5.6e-309), or 1/rate overflows"));
  }
  return double{reciprocal};
}

uint64_t DrawSeed() {
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>(
      0, (uint64_t{1} << 53) - 1)(entropy);
}

Job MakeJob(const Spec& spec) {
  Job job{};
  auto low = static_cast<uint32_t>(spec.seed);
  auto high = static_cast<uint32_t>(spec.seed >> 32);
  for (auto& key : job.generator.keys) {
    key[0] = low;
    key[1] = high;
    low += 0x9E3779B9;
    high += 0xBB67AE85;
  }
  job.generator.stream_low = static_cast<uint32_t>(spec.stream);
  job.generator.stream_high = static_cast<uint32_t>(spec.stream >> 32);
  job.params = cpu::Prepare(spec.shape, spec.scale);
  job.dtype = spec.dtype;
  job.log = spec.log ? 1 : 0;
  return Slice(job, spec.offset, spec.count);
}

}  // namespace gammad
