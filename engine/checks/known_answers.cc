#include "engine/checks/known_answers.h"

#include <algorithm>
#include <limits>
#include <string_view>

namespace gammad {
namespace {

// A line of the file, as tests/reference/README.md describes it.
struct Line {
  const char* name;
  std::string_view distribution;
  std::array<double, kMostOperands> operands;
  uint32_t width;
  int component;
  uint64_t seed, stream, offset, count;
  Dtype dtype;
  bool log;
  uint64_t digest;
  MomentSums summary;
};

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr Line kLines[] = {
#include "engine/checks/known_answers.inc"
};

static_assert(
    std::ranges::all_of(kTable,
                        [](const DistributionInfo& info) {
                          return std::ranges::count(kLines,
                                                    std::string_view(info.name),
                                                    &Line::distribution) != 0;
                        }),
    "a distribution has no known answers: see tests/reference/README.md");

Work WorkOf(DistributionNumber distribution, const Line& line) {
  Work work = {distribution, {},         line.seed,  line.stream,
               line.offset,  line.count, line.dtype, line.log};
  for (size_t k = 0; k < kMostOperands; ++k)
    work.operands[k].scalar = line.operands[k];
  if (line.width == 0) return work;
  // A row repeats the line's operands, of which the last may be its trials.
  const bool counts = InfoOf(distribution).has_counts();
  std::vector<double> row(line.width);
  for (size_t k = 0; k < row.size(); ++k)
    row[k] = line.operands[k % (kMostOperands - (counts ? 1 : 0))];
  work.operands = {
      {{0, Operand::Form::kRow}, {counts ? line.operands.back() : 0}}};
  work.width = line.width;
  if (line.component >= 0) work.component = line.component;
  work.row = std::make_shared<const std::vector<double>>(std::move(row));
  return work;
}

}  // namespace

std::vector<KnownAnswer> KnownAnswers(DistributionNumber distribution) {
  std::vector<KnownAnswer> answers;
  for (const Line& line : kLines) {
    if (line.distribution == InfoOf(distribution).name)
      answers.push_back(
          {line.name, WorkOf(distribution, line), line.digest, line.summary});
  }
  return answers;
}

uint64_t Digest(std::span<const std::byte> bytes) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const std::byte byte : bytes) {
    hash = (hash ^ std::to_integer<uint64_t>(byte)) * 0x100000001B3;
  }
  return hash;
}

}  // namespace gammad
