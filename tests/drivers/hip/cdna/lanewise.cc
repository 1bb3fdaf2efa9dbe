#include "tests/drivers/hip/cdna/lanewise.h"

#include <algorithm>

#include "tests/drivers/hip/cdna/bits.h"

// The emulator spends half its time here.
#if defined(__x86_64__) && !defined(__clang__)
#define GAMMAD_FOR_EACH_CPU [[gnu::target_clones("avx2", "default")]]
#else
#define GAMMAD_FOR_EACH_CPU
#endif

namespace gammad::drivers::cdna {
namespace {

constexpr uint32_t kHalf = kLanes / 2;

template <typename T>
[[gnu::always_inline]] inline const T* WithSigns(const Operand& from,
                                                 T* lanes) {
  if (!from.absolute && !from.negated) return lanes;
  constexpr T kSign = T{1} << (8 * sizeof(T) - 1);
  const T kept = from.absolute ? ~kSign : ~T{0};
  const T flipped = from.negated ? kSign : 0;
  for (uint32_t lane = 0; lane < kLanes; ++lane)
    lanes[lane] = (lanes[lane] & kept) ^ flipped;
  return lanes;
}

[[gnu::always_inline]] inline void Spread(uint64_t mask, uint32_t* flags) {
  const auto low = static_cast<uint32_t>(mask);
  const auto high = static_cast<uint32_t>(mask >> kHalf);
  for (uint32_t lane = 0; lane < kHalf; ++lane) {
    flags[lane] = low >> lane & 1;
    flags[kHalf + lane] = high >> lane & 1;
  }
}

template <typename T>
[[gnu::always_inline]] inline void WriteShifted(uint64_t mask,
                                                const T* __restrict from,
                                                int shift,
                                                uint32_t* __restrict to) {
  if (mask == ~uint64_t{0}) {
    for (uint32_t lane = 0; lane < kLanes; ++lane)
      to[lane] = from[lane] >> shift;
    return;
  }
  uint32_t on[kLanes];
  Spread(mask, on);
  for (uint32_t lane = 0; lane < kLanes; ++lane)
    to[lane] ^=
        (to[lane] ^ static_cast<uint32_t>(from[lane] >> shift)) & -on[lane];
}

}  // namespace

GAMMAD_FOR_EACH_CPU const uint32_t* ReadWords(const Operand& from,
                                              const Wave& wave,
                                              uint32_t* room) {
  if (from.kind != Operand::Kind::kVector) {
    std::fill_n(room, kLanes, wave.Scalar<uint32_t>(from));
  } else if (from.width == 32 && !from.absolute && !from.negated) {
    return wave.vectors[from.first].data();
  } else {
    std::ranges::copy(wave.vectors[from.first], room);
  }
  if (from.width != 32) {
    const uint32_t sign = from.extends_sign ? 1U << (from.width - 1) : 0;
    for (uint32_t lane = 0; lane < kLanes; ++lane)
      room[lane] = (Field(room[lane], from.shift, from.width) ^ sign) - sign;
  }
  return WithSigns(from, room);
}

GAMMAD_FOR_EACH_CPU const uint64_t* ReadPairs(const Operand& from,
                                              const Wave& wave, uint64_t* room,
                                              bool as_double) {
  if (from.kind == Operand::Kind::kVector) {
    const Lanes<uint32_t>* const halves = wave.vectors + from.first;
    for (uint32_t lane = 0; lane < kLanes; ++lane)
      room[lane] = uint64_t{halves[1][lane]} << 32 | halves[0][lane];
  } else {
    const bool literal = as_double && from.kind == Operand::Kind::kConstant;
    std::fill_n(room, kLanes,
                literal ? from.as_double : wave.Scalar<uint64_t>(from));
  }
  return WithSigns(from, room);
}

GAMMAD_FOR_EACH_CPU const uint32_t* ReadFlags(const Operand& from,
                                              const Wave& wave,
                                              uint32_t* room) {
  Spread(wave.Scalar<uint64_t>(from), room);
  return room;
}

const uint32_t* ReadMoved(const Instruction& instruction, const Operand& from,
                          const Wave& wave, uint32_t* room) {
  if (wave.exec() != ~uint64_t{0})
    wave.Fail(instruction, "some lanes are not here");
  std::ranges::transform(instruction.sources, room, [&](int8_t lane) {
    return lane < 0 ? 0 : wave.vectors[from.first][lane];
  });
  return room;
}

GAMMAD_FOR_EACH_CPU void Write(const Instruction& instruction, Wave& wave,
                               const uint32_t* words) {
  WriteShifted(wave.exec() & instruction.enabled, words, 0,
               wave.vectors[instruction.operands[0].first].data());
}

GAMMAD_FOR_EACH_CPU void Write(const Instruction& instruction, Wave& wave,
                               const uint64_t* pairs) {
  Lanes<uint32_t>* const halves = wave.vectors + instruction.operands[0].first;
  WriteShifted(wave.exec(), pairs, 0, halves[0].data());
  WriteShifted(wave.exec(), pairs, 32, halves[1].data());
}

GAMMAD_FOR_EACH_CPU void WriteFlags(const Operand& to, Wave& wave,
                                    const uint32_t* flags) {
  uint32_t low = 0;
  uint32_t high = 0;
  for (uint32_t lane = 0; lane < kHalf; ++lane) {
    low |= flags[lane] << lane;
    high |= flags[kHalf + lane] << lane;
  }
  wave.SetPair(to.first, (uint64_t{high} << kHalf | low) & wave.exec());
}

}  // namespace gammad::drivers::cdna
