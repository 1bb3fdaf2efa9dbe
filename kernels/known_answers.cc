#include "kernels/known_answers.h"

#include <limits>

namespace gammad {

std::span<const KnownAnswer> KnownAnswers() {
  constexpr double kInf = std::numeric_limits<double>::infinity();
  static constexpr KnownAnswer kAnswers[] = {
#include "kernels/known_answers.inc"
  };
  return kAnswers;
}

uint64_t Digest(std::span<const std::byte> bytes) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const std::byte byte : bytes) {
    hash = (hash ^ std::to_integer<uint64_t>(byte)) * 0x100000001B3;
  }
  return hash;
}

}  // namespace gammad
