// Random valid work of any row of the table.
#ifndef GAMMAD_TESTS_SUPPORT_RANDOM_WORK_H_
#define GAMMAD_TESTS_SUPPORT_RANDOM_WORK_H_

#include <cmath>
#include <random>
#include <string>

#include "absl/strings/str_format.h"
#include "kernels/cpu/kernel.h"
#include "kernels/work/work.h"

namespace gammad {

// Most lie within a factor of 1,000 of an example, and the rest anywhere.
inline double RandomValue(std::mt19937_64& random, const Parameter& parameter) {
  while (true) {
    const double power = std::uniform_real_distribution(-1.0, 1.0)(random);
    const double example = parameter.examples.at(random() % 2);
    const double x = random() % 6 == 0
                         ? std::pow(10, 320 * power)
                         : example * std::pow(1000, power * power * power);
    const double value = parameter.range.whole ? std::floor(x) : x;
    if (parameter.range.Has(value)) return value;
  }
}

// Of up to `most` samples, with scalar operands. A row has one value
// throughout.
inline Work RandomWork(std::mt19937_64& random, const DistributionInfo& info,
                       uint64_t most) {
  while (true) {
    Work work = {
        .distribution = info.number,
        .seed = random(),
        .stream = random(),
        .offset = std::min(random() >> (8 + random() % 56), kIndexLimit - most),
        .count = 1 + (random() % most >> random() % 6),
        .dtype = random() % 2 == 0 ? info.default_dtype()
                                   : kDtypes.at(random() % kDtypes.size()),
        .log = info.has_log() && random() % 3 == 0};
    for (size_t k = 0; const Parameter& parameter : info.parameters())
      work.operands.at(k++).scalar = RandomValue(random, parameter);
    if (info.has_rows()) {
      work.width = 1 + (random() % 200 >> random() % 6);
      if (info.has_counts()) work.operands[0].scalar = 1.0 / work.width;
      work.count = 1 + work.count / work.width;
      if (random() % 3 == 0) work.component = random() % work.width;
    }
    if (CheckOutput(work).ok() && cpu::Allows(LoneOf(work))) return work;
  }
}

inline std::string Describe(const Work& work) {
  return absl::StrFormat(
      "%s(%a, %a, %a, %a) seed %d stream %d offset %d count %d width %d %s%s",
      InfoOf(work.distribution).name, work.operands[0].scalar,
      work.operands[1].scalar, work.operands[2].scalar, work.operands[3].scalar,
      work.seed, work.stream, work.offset, work.count, work.width,
      NameOf(work.dtype), work.log ? " log" : "");
}

}  // namespace gammad

#endif  // GAMMAD_TESTS_SUPPORT_RANDOM_WORK_H_
