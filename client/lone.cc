#include "client/lone.h"

#include <bit>
#include <cmath>

#include "client/resolve.h"
#include "engine/in_process/cpu.h"

namespace gammad {

bool IsReady(const cpu::LoneSample& sample) {
  const DistributionInfo& info = InfoOf(sample.distribution);
  if (info.kind >= Kind::kRows || (sample.log && !info.has_log()) ||
      (sample.dtype == Dtype::kI64 && !info.has_counts()))
    return false;
  for (size_t k = 0; k < kMostOperands && info.slots[k].name != nullptr; ++k) {
    // No floating-point mode changes how these compare.
    const double x = sample.scalars[k];
    if (!(std::isnormal(x) || std::isinf(x) ||
          std::bit_cast<uint64_t>(x) == 0) ||
        !info.slots[k].range.Has(x))
      return false;
  }
  return (info.rule == nullptr || cpu::Allows(sample)) &&
         PrepareCpu(sample.distribution).ok();
}

std::optional<cpu::LoneSample> LoneSampleOf(DistributionNumber distribution,
                                            std::span<const NamedValue> values,
                                            bool log, Dtype dtype) {
  const absl::StatusOr<Operands> operands = Bind(distribution, values);
  if (!operands.ok() || std::ranges::any_of(*operands, &Operand::is_array))
    return std::nullopt;
  cpu::LoneSample sample = {distribution, {}, 0, log, dtype};
  std::ranges::transform(*operands, sample.scalars.begin(), &Operand::scalar);
  return IsReady(sample) ? std::optional(sample) : std::nullopt;
}

std::optional<cpu::LoneSample> LoneSampleOf(const Distribution& distribution,
                                            bool log) {
  if (distribution.model || distribution.width != 0 || distribution.component)
    return std::nullopt;
  const auto number = DistributionNamed(distribution.name);
  if (!number.ok()) return std::nullopt;
  return LoneSampleOf(*number, ValuesOf(distribution), log, Dtype::kF64);
}

}  // namespace gammad
