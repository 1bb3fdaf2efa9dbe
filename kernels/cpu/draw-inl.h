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

// Stores each sample's word of a draw that pairs of rows share.
HWY_NOINLINE void DrawShared(const PhiloxKeys& shared_generator, Window window,
                             uint32_t draw, double* HWY_RESTRICT words) {
  const PhiloxKeys generator = shared_generator;
  for (uint32_t row = Floor(window, 2 * kRowSize); row < window.end;
       row += 2 * kRowSize)
    DrawRow(generator, window.base + row, draw, words + row,
            words + row + kRowSize);
}

// Stores both words of a draw that each sample has to itself.
HWY_NOINLINE void DrawOwn(const PhiloxKeys& shared_generator, Window window,
                          uint32_t draw, double* HWY_RESTRICT firsts,
                          double* HWY_RESTRICT seconds) {
  const PhiloxKeys generator = shared_generator;
  for (uint32_t row = Floor(window, kRowSize); row < window.end;
       row += kRowSize)
    DrawRow(generator, window.base + row, draw, firsts + row, seconds + row);
}

// Gives the later draws of one part, for scattered positions of a block.
struct PartDraws {
  GAMMAD_METHOD Words operator()(U64 positions, uint32_t draw) const {
    return Draw(generator, Low(positions + base),
                static_cast<uint32_t>(base >> 32), part * kPartDraws + draw);
  }

  const PhiloxKeys& generator;
  uint64_t base;
  uint32_t part;
};
