#include "kernels/spec.h"

#include <bit>
#include <cmath>
#include <random>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "kernels/gamma_spec.h"

namespace gammad {
namespace {

constexpr const Parameter& kShape = InfoOf(kGamma).slots[0];
constexpr const Parameter& kScale = InfoOf(kGamma).slots[1];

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
  constexpr std::array kNames = {"f64", "f32", "f16", "bf16", "int64"};
  return kNames.at(static_cast<size_t>(dtype));
}

double Widen(Dtype dtype, const std::byte* data, size_t i) {
  static_assert(std::endian::native == std::endian::little,
                "samples are delivered as they lie in memory");
  if (dtype == Dtype::kF64) return ReadElement<double>(data, i);
  if (dtype == Dtype::kI64)
    return static_cast<double>(ReadElement<int64_t>(data, i));
  if (dtype == Dtype::kF32) return ReadElement<float>(data, i);
  const auto bits = ReadElement<uint16_t>(data, i);
  return dtype == Dtype::kF16 ? WidenF16(bits)
                              : std::bit_cast<float>(uint32_t{bits} << 16);
}

absl::Status Validate(const Spec& spec) {
  GAMMAD_RETURN_IF_ERROR(CheckScalar(kShape, spec.shape).status());
  GAMMAD_RETURN_IF_ERROR(CheckScalar(kScale, spec.scale).status());
  return CheckOutput(ToWork(spec));
}

absl::Status CheckAlgorithm(uint64_t version) {
  if (version == kAlgorithmVersion) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "algorithm is ", version, "; the only version is ", kAlgorithmVersion));
}

absl::StatusOr<double> ResolveScale(std::optional<double> scale,
                                    std::optional<double> rate) {
  if (!rate) return scale.value_or(1);
  if (!scale) return CheckScalar(kScale, *rate, /*reciprocal=*/true);
  const NamedValue both[] = {{kScale.name, *scale},
                             {kScale.reciprocal.name, *rate}};
  return Bind(kGamma, both).status();
}

uint64_t DrawSeed() {
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>(
      0, (uint64_t{1} << 53) - 1)(entropy);
}

Job MakeJob(const Spec& spec) {
  const KernelJob job = GammaJob(spec);
  return {job.generator, PreparedOf<ParamsOf<double>>(job),
          job.offset,    job.count,
          job.dtype,     job.log};
}

}  // namespace gammad
