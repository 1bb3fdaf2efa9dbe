// Turns a block's accepted candidates into samples. Each stage is a loop of its
// own: together, they are too long for the core to overlap iterations.

// For shapes of at least 1.
template <typename Source>
HWY_NOINLINE void ApplyScales(Window window, const Source source, bool log,
                              double* HWY_RESTRICT block) {
  for (uint32_t i = Floor(window, kLanes); i < window.end; i += kLanes)
    Store(Output(source.At(i), log, Load(block + i)), block + i);
}

// For any shapes, given the words of the boost draw.
//
// BoostedSample takes care that no step leaves the normal numbers, and a third
// of its operations go to that. None can for a scale of up to 2^512 or its
// inverse, since a candidate below shape 1 is within 2^256 of 1, if the boost's
// power of two is a normal number too. The plain product then has the same
// roundings. From shape 1 on, its last two factors are 1.
template <typename Source>
HWY_NOINLINE void ApplyBoosts(Window window, const Source source, bool log,
                              double* HWY_RESTRICT logs,
                              double* HWY_RESTRICT block) {
  TakeLogs(window, logs);
  for (uint32_t i = Floor(window, kLanes); i < window.end; i += kLanes) {
    const Params params = source.At(i);
    const Mask moderate = And(params.scale > 0x1p-512, params.scale < 0x1p512);
    const F64 t = Load(logs + i) * LogBoost(params, 1.0);
    const F64 g = Load(block + i);
    if (HWY_UNLIKELY(log || Any(t < Select(moderate, -708.0, kInfinity)))) {
      Store(Output(source.At(i), log, g, Load(logs + i)), block + i);
    } else {
      const Parts boost = ExpParts(t);
      Store(g * params.scale * boost.fraction * Pow2(boost.exponent),
            block + i);
    }
  }
}

template <typename Source>
HWY_NOINLINE void BoostAll(const PartDraws& draws, Window window,
                           const Source& source, bool log, double* block) {
  alignas(64) double logs[kBlockSize];
  DrawShared(draws, window, kBoostDraw, logs);
  ApplyBoosts(window, source, log, logs, block);
}

// Where at most half of the shapes are below 1, it packs those densely.
HWY_NOINLINE void BoostSome(const PartDraws& draws, Window window,
                            const OwnParams source, bool log, Marks& large,
                            double* block) {
  List small;
  large.ListUnset(small);
  const uint32_t size = small.size;
  alignas(64) double packed[4][kBlockSize / 2];
  auto& [shapes, scales, samples, logs] = packed;
  const bool scaled = source.scales.varied != 0;
  for (uint32_t i = 0; i < size; i += kLanes) {
    Store(source.shapes.Gather(small, i), shapes + i);
    Store(GatherAt(block, small, i), samples + i);
    if (scaled) Store(source.scales.Gather(small, i), scales + i);
  }
  DrawSharedAt(
      draws.generator, 0, size, kBoostDraw,
      [&](uint32_t i)
          GAMMAD_INLINE { return draws.IndicesOf(Load(small.positions + i)); },
      logs);
  const OwnParams own = {{shapes, ~0U},
                         scaled ? BlockOperand{scales, ~0U} : source.scales};
  ApplyBoosts({0, 0, size}, own, log, logs, samples);
  if (log || scaled || *source.scales.values != 1)
    ApplyScales(window, source, log, block);
  for (uint32_t i = 0; i < size; ++i) block[small.positions[i]] = samples[i];
}

GAMMAD_FN void ApplyOutput(const PartDraws& draws, Window window,
                           const OwnParams source, bool log, double* block) {
  Marks large(window.begin, window.end);
  large.SetAll([&](uint32_t i)
                   GAMMAD_INLINE { return source.shapes.At(i) >= 1.0; });
  const uint32_t small = large.CountUnset();
  if (small > (window.end - window.begin) / 2 ||
      (small != 0 && window.end - window.begin < 4 * kLanes)) {
    BoostAll(draws, window, source, log, block);
  } else if (small != 0) {
    BoostSome(draws, window, source, log, large, block);
  } else if (log || source.scales.varied != 0 || *source.scales.values != 1) {
    ApplyScales(window, source, log, block);
  }
}
