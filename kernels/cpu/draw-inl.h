// The random words of a whole block.

#if HWY_TARGET == HWY_AVX2
namespace packed {
#include "kernels/cpu/packed_lanes-inl.h"
}  // namespace packed
using packed::DrawRow;
#else
// Stores both words of a draw, for the row that starts at `index`.
GAMMAD_FN void DrawRow(const PhiloxKeys& generator, uint64_t index,
                       uint32_t draw, double* HWY_RESTRICT firsts,
                       double* HWY_RESTRICT seconds) {
  const U32 index_high = static_cast<uint32_t>(index >> 32);
  U64 indices = Iota(index);
  for (uint32_t i = 0; i < kRowSize; i += kLanes) {
    const Words pair = Draw(generator, Low(indices), index_high, draw);
    Store(FromBits(pair.first), firsts + i);
    Store(FromBits(pair.second), seconds + i);
    indices = indices + kLanes;
  }
}
#endif

// The words of one part, for any positions of a block.
struct PartDraws {
  GAMMAD_METHOD PartDraws(const KernelJob& job, Window window, uint32_t part = 0)
      : generator(job.generator),
        listed(std::bit_cast<const uint64_t*>(job.listed)),
        base(window.base),
        part(part) {}

  GAMMAD_METHOD Words operator()(U64 positions, uint32_t draw) const {
    draw += part * kPartDraws;
    if (HWY_UNLIKELY(listed != nullptr))
      return DrawAt(generator, Lookup(listed + base, positions), draw);
    return Draw(generator, Low(positions + base),
                static_cast<uint32_t>(base >> 32), draw);
  }

  GAMMAD_METHOD static Words DrawAt(const PhiloxKeys& keys, U64 indices,
                                    uint32_t draw) {
    return Draw(keys, Low(indices), High(indices), draw);
  }

  const PhiloxKeys& generator;
  const uint64_t* listed;
  uint64_t base;
  uint32_t part;
};

// Stores each sample's word of a draw that pairs of rows share.
HWY_NOINLINE void DrawShared(const PartDraws& draws, Window window,
                             uint32_t draw, double* HWY_RESTRICT words) {
  const PhiloxKeys generator = draws.generator;
  if (draws.listed == nullptr) {
    for (uint32_t row = Floor(window, 2 * kRowSize); row < window.end;
         row += 2 * kRowSize)
      DrawRow(generator, window.base + row, draw, words + row,
              words + row + kRowSize);
    return;
  }
  for (uint32_t i = Floor(window, kLanes); i < window.end; i += kLanes) {
    const U64 indices = Load(draws.listed + window.base + i);
    const Words pair =
        PartDraws::DrawAt(generator, indices & ~uint64_t{kRowSize}, draw);
    const Mask odd = FromBits((indices & kRowSize) << 52) > 0.0;
    Store(Select(odd, FromBits(pair.second), FromBits(pair.first)), words + i);
  }
}

// Stores both words of a draw that each sample has to itself.
HWY_NOINLINE void DrawOwn(const PartDraws& draws, Window window, uint32_t draw,
                          double* HWY_RESTRICT firsts,
                          double* HWY_RESTRICT seconds) {
  const PhiloxKeys generator = draws.generator;
  if (draws.listed == nullptr) {
    for (uint32_t row = Floor(window, kRowSize); row < window.end;
         row += kRowSize)
      DrawRow(generator, window.base + row, draw, firsts + row, seconds + row);
    return;
  }
  for (uint32_t i = Floor(window, kLanes); i < window.end; i += kLanes) {
    const Words pair = PartDraws::DrawAt(
        generator, Load(draws.listed + window.base + i), draw);
    Store(FromBits(pair.first), firsts + i);
    Store(FromBits(pair.second), seconds + i);
  }
}
