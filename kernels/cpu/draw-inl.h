// The random words of a whole block.

#if HWY_TARGET == HWY_AVX2
namespace packed {
#include "kernels/cpu/packed_lanes-inl.h"
}  // namespace packed
using packed::DrawRows;
#else
// Stores the words of the row that starts at `index`, and of the next.
GAMMAD_FN void DrawRows(const PhiloxKeys& generator, uint64_t index,
                        uint32_t draw, double* HWY_RESTRICT words) {
  const U32 index_high = static_cast<uint32_t>(index >> 32);
  U64 indices = Iota(index);
  for (uint32_t i = 0; i < kRowSize; i += kLanes) {
    const Words pair = Draw(generator, Low(indices), index_high, draw);
    Store(FromBits(pair.first), words + i);
    Store(FromBits(pair.second), words + i + kRowSize);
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
    DrawRows(generator, window.base + row, draw, words + row);
}
