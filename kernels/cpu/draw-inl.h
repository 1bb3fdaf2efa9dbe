// The random words of a whole block.

// Philox on 2 kLanes counters at once.
namespace bulk {
#if HWY_TARGET == HWY_AVX2
#include "kernels/cpu/packed_lanes-inl.h"
#else
#include "kernels/cpu/doubled_lanes-inl.h"
#endif
}  // namespace bulk

GAMMAD_FN U64 BitsAt(const double* from) { return Bits(Load(from)); }
GAMMAD_FN U64 BitsAt(const uint64_t* from) { return Load(from); }

// Stores both words of a draw for entries `begin` up to `end`, in whole
// vectors. index(i) and stream(i) give a vector's, and `stream` may be null for
// the generator's own.
template <typename Index, typename Stream>
GAMMAD_FN void DrawEach(const PhiloxKeys& shared_generator, uint32_t begin,
                        uint32_t end, uint32_t draw, Index index, Stream stream,
                        double* HWY_RESTRICT firsts,
                        double* HWY_RESTRICT seconds) {
  constexpr bool kOneStream = std::is_null_pointer_v<Stream>;
  const PhiloxKeys generator = shared_generator;
  uint32_t i = begin;
  for (; i + kLanes < end; i += 2 * kLanes) {
    U64 a = index(i);
    U64 b = index(i + kLanes);
    bulk::U32 low = generator.stream_low;
    if constexpr (!kOneStream) low = bulk::Lows(stream(i), stream(i + kLanes));
    bulk::StoreWords(bulk::DrawInStream(generator, low, bulk::Lows(a, b),
                                        bulk::Highs(a, b), draw),
                     firsts + i, seconds + i);
  }
  if (i >= end) return;
  U32 low = generator.stream_low;
  if constexpr (!kOneStream) low = Low(stream(i));
  const Words pair =
      DrawInStream(generator, low, Low(index(i)), High(index(i)), draw);
  Store(FromBits(pair.first), firsts + i);
  Store(FromBits(pair.second), seconds + i);
}

// The same for the indices base + indices[i].
template <typename Entry>
HWY_NOINLINE void DrawAt(const PhiloxKeys& generator, uint64_t base,
                         const Entry* indices, uint32_t size, uint32_t draw,
                         double* firsts, double* seconds) {
  DrawEach(
      generator, 0, size, draw,
      [&](uint32_t i) GAMMAD_INLINE { return BitsAt(indices + i) + base; },
      nullptr, firsts, seconds);
}

// The same for the indices first + i, which lie in one block.
HWY_NOINLINE void DrawRun(const PhiloxKeys& shared_generator, uint64_t first,
                          uint32_t begin, uint32_t end, uint32_t draw,
                          double* HWY_RESTRICT firsts,
                          double* HWY_RESTRICT seconds) {
  const PhiloxKeys generator = shared_generator;
  const auto high = static_cast<uint32_t>(first >> 32);
  uint32_t i = begin / kLanes * kLanes;
  bulk::U32 lows = bulk::Lows(Iota(first + i), Iota(first + i + kLanes));
  for (; i + kLanes < end; i += 2 * kLanes) {
    bulk::StoreWords(bulk::Draw(generator, lows, high, draw), firsts + i,
                     seconds + i);
    lows = bulk::Plus(lows, 2 * kLanes);
  }
  if (i >= end) return;
  const Words pair = Draw(generator, Low(Iota(first + i)), high, draw);
  Store(FromBits(pair.first), firsts + i);
  Store(FromBits(pair.second), seconds + i);
}

// The words of one part, for any positions of a block.
struct PartDraws {
  GAMMAD_METHOD PartDraws(const KernelJob& job, Window window,
                          uint32_t part = 0)
      : generator(job.generator),
        listed(std::bit_cast<const uint64_t*>(job.listed)),
        base(window.base),
        part(part) {}

  GAMMAD_METHOD U64 IndicesOf(U64 positions) const {
    return HWY_UNLIKELY(listed != nullptr) ? Lookup(listed + base, positions)
                                           : positions + base;
  }

  GAMMAD_METHOD Words operator()(U64 positions, uint32_t draw) const {
    U64 indices = IndicesOf(positions);
    return Draw(generator, Low(indices), High(indices),
                part * kPartDraws + draw);
  }

  GAMMAD_METHOD one::Words ForOne(uint64_t position, uint32_t draw) const {
    const uint64_t index =
        listed != nullptr ? listed[base + position] : base + position;
    return one::Draw(generator, one::Low(index), one::High(index),
                     part * kPartDraws + draw);
  }

  // Stores both words of a draw for each entry of a list.
  GAMMAD_METHOD void ForList(const List& list, uint32_t draw, double* firsts,
                             double* seconds) const {
    draw += part * kPartDraws;
    if (listed == nullptr)
      return DrawAt(generator, base, list.positions, list.size, draw, firsts,
                    seconds);
    alignas(64) uint64_t indices[kRowSize];
    for (uint32_t first = 0; first < list.size; first += kRowSize) {
      const uint32_t size = std::min(list.size - first, kRowSize);
      for (uint32_t i = 0; i < WholeVectors(size); ++i)
        indices[i] = listed[base + list.positions[first + i]];
      DrawAt(generator, 0, indices, size, draw, firsts + first,
             seconds + first);
    }
  }

  const PhiloxKeys& generator;
  // Null, or each position's index, from `base` on.
  const uint64_t* listed;
  uint64_t base;
  uint32_t part;
};

// Stores the word of a draw that pairs of rows share, for entries `begin` up to
// `end`. index(i) gives a vector's indices.
template <typename Index>
GAMMAD_FN void DrawSharedAt(const PhiloxKeys& generator, uint32_t begin,
                            uint32_t end, uint32_t draw, Index index,
                            double* words) {
  alignas(64) double seconds[kRowSize];
  for (uint32_t first = begin; first < end; first += kRowSize) {
    const uint32_t size = std::min(end - first, kRowSize);
    double* const to = words + first;
    DrawEach(
        generator, 0, size, draw,
        [&](uint32_t i)
            GAMMAD_INLINE { return index(first + i) & ~uint64_t{kRowSize}; },
        nullptr, to, seconds);
    for (uint32_t i = 0; i < size; i += kLanes) {
      const Mask odd = FromBits((index(first + i) & kRowSize) << 52) > 0.0;
      Store(Select(odd, Load(seconds + i), Load(to + i)), to + i);
    }
  }
}

// The same for a window.
HWY_NOINLINE void DrawShared(const PartDraws& draws, Window window,
                             uint32_t draw, double* words) {
  if (draws.listed != nullptr) {
    return DrawSharedAt(
        draws.generator, Floor(window, kLanes), window.end, draw,
        [list = draws.listed + draws.base](uint32_t i)
            GAMMAD_INLINE { return Load(list + i); },
        words);
  }
  for (uint32_t row = Floor(window, 2 * kRowSize); row < window.end;
       row += 2 * kRowSize) {
    const auto columns = [&](uint32_t begin, uint32_t end) GAMMAD_INLINE {
      DrawRun(draws.generator, draws.base + row, begin, end, draw, words + row,
              words + row + kRowSize);
    };
    const uint32_t begin = std::max(window.begin, row) - row;
    const uint32_t end = std::min(window.end - row, 2 * kRowSize);
    if (end - begin >= kRowSize) {
      columns(0, kRowSize);
    } else if (begin < kRowSize && end > kRowSize) {
      columns(begin, kRowSize);
      columns(0, end - kRowSize);
    } else {
      columns(begin % kRowSize, begin % kRowSize + end - begin);
    }
  }
}

// Stores both words of a draw that each sample has to itself.
GAMMAD_FN void DrawOwn(const PartDraws& draws, Window window, uint32_t draw,
                       double* firsts, double* seconds) {
  if (draws.listed == nullptr)
    return DrawRun(draws.generator, draws.base, window.begin, window.end, draw,
                   firsts, seconds);
  const uint32_t begin = Floor(window, kLanes);
  DrawAt(draws.generator, 0, draws.listed + draws.base + begin,
         window.end - begin, draw, firsts + begin, seconds + begin);
}

// Stores only the upper half of its first word, which spares Philox a fifth of
// its work. `tops` has room for a vector past the window.
HWY_NOINLINE void DrawTops(const PartDraws& draws, Window window, uint32_t draw,
                           uint32_t* HWY_RESTRICT tops) {
  const PhiloxKeys generator = draws.generator;
  const auto take = [&](uint32_t i, bulk::U32 lows,
                        bulk::U32 highs) GAMMAD_INLINE {
    bulk::StoreHalves(
        bulk::Scramble(generator, generator.stream_low, lows, highs, draw).c1,
        tops + i);
  };
  uint32_t i = Floor(window, kLanes);
  if (draws.listed != nullptr) {
    for (const uint64_t* list = draws.listed + draws.base; i < window.end;
         i += 2 * kLanes) {
      U64 a = Load(list + i);
      U64 b = Load(list + (i + kLanes < window.end ? i + kLanes : i));
      take(i, bulk::Lows(a, b), bulk::Highs(a, b));
    }
    return;
  }
  const uint64_t first = draws.base + i;
  for (bulk::U32 lows = bulk::Lows(Iota(first), Iota(first + kLanes));
       i < window.end; i += 2 * kLanes, lows = bulk::Plus(lows, 2 * kLanes))
    take(i, lows, static_cast<uint32_t>(first >> 32));
}
