// Makes one block on a CPU thread: the first step over all lanes without a
// branch, then the few open samples packed densely, round after round.

// The start of the step of `step` positions in which the window begins.
GAMMAD_FN uint32_t Floor(const Window& window, uint32_t step) {
  return window.begin / step * step;
}

GAMMAD_FN bool IsWhole(const Window& window) {
  return window.end - window.begin == kBlockSize;
}

// The positions of the samples that are still open, padded for a last vector.
struct OpenList {
  uint32_t size = 0;
  alignas(64) uint64_t positions[kBlockSize + kLanes];
};

GAMMAD_FN Params Broadcast(const ParamsOf<double>& p) {
  return {p.d, p.c, p.boost, p.scale, p.scale_fraction, p.scale_exponent};
}

// Stores each sample's word of a draw that pairs of rows share.
HWY_NOINLINE void DrawShared(const Generator& shared_generator, Window window,
                             uint32_t draw, double* HWY_RESTRICT words) {
  const Generator generator = shared_generator;
  const U32 index_high = static_cast<uint32_t>(window.base >> 32);
  for (uint32_t row = Floor(window, 2 * kRowSize); row < window.end;
       row += 2 * kRowSize) {
    U64 index = Iota(window.base + row);
    for (uint32_t i = row; i < row + kRowSize; i += kLanes) {
      const Words pair = Draw(generator, Low(index), index_high, draw);
      Store(FromBits(pair.first), words + i);
      Store(FromBits(pair.second), words + i + kRowSize);
      index = index + kLanes;
    }
  }
}

// Replaces each word by its candidate, or lists it as open.
HWY_NOINLINE void TakeFirstSteps(const Job& job, Window window,
                                 double* HWY_RESTRICT block, OpenList& open) {
  constexpr uint32_t kChunk = 64;
  const Params params = Broadcast(job.params);
  uint64_t undone[kBlockSize / kChunk];
  const uint32_t begin = Floor(window, kChunk);
  for (uint32_t chunk = begin; chunk < window.end; chunk += kChunk) {
    uint64_t done = 0;
    for (uint32_t i = 0; i < kChunk; i += kLanes) {
      const Step step =
          FirstStep(params, kLayers, Bits(Load(block + chunk + i)));
      Store(step.value_or_word, block + chunk + i);
      done |= MaskBits(step.done) << i;
    }
    undone[chunk / kChunk] = ~done;
  }
  uint32_t size = 0;
  for (uint32_t chunk = begin; chunk < window.end; chunk += kChunk) {
    for (uint64_t bits = undone[chunk / kChunk]; bits != 0; bits &= bits - 1) {
      open.positions[size++] = chunk + std::countr_zero(bits);
    }
  }
  open.size = size;
}

// Takes one retry step for every open sample, and keeps those still open.
HWY_NOINLINE void TakeRetrySteps(const Job& job, uint64_t base,
                                 uint32_t attempt, double* HWY_RESTRICT block,
                                 OpenList& open) {
  const Params params = Broadcast(job.params);
  const uint32_t size = open.size;
  std::fill_n(open.positions + size, kLanes, open.positions[size - 1]);
  uint32_t kept = 0;
  for (uint32_t i = 0; i < size; i += kLanes) {
    const U64 position = Load(open.positions + i);
    const Step step =
        RetryStep(params, kLayers, Bits(Lookup(block, position)), attempt,
                  OwnDraws{job.generator, Low(position + base),
                           static_cast<uint32_t>(base >> 32)});
    double results[kLanes];
    Store(step.value_or_word, results);
    const uint64_t undone = ~MaskBits(step.done);
    for (uint32_t lane = 0; lane < std::min(kLanes, size - i); ++lane) {
      const uint64_t at = open.positions[i + lane];
      block[at] = results[lane];
      open.positions[kept] = at;
      kept += (undone >> lane) & 1;
    }
  }
  open.size = kept;
}

HWY_NOINLINE void ApplyOutput(const Job& job, Window window,
                              double* HWY_RESTRICT block) {
  const Params params = Broadcast(job.params);
  const bool log = job.log != 0;
  if (job.params.boost != 0) {
    alignas(64) double words[kBlockSize];
    DrawShared(job.generator, window, kBoostDraw, words);
    for (uint32_t i = Floor(window, kLanes); i < window.end; i += kLanes) {
      Store(BoostedOutput(params, log, Load(block + i), Bits(Load(words + i))),
            block + i);
    }
  } else if (log || job.params.scale != 1) {
    for (uint32_t i = Floor(window, kLanes); i < window.end; i += kLanes) {
      Store(Output(params, log, Load(block + i)), block + i);
    }
  }
}

// Leaves the window's f64 samples in `block`, and whole vectors around them.
GAMMAD_FN void MakeBlock(const Job& job, Window window, double* block) {
  OpenList open;
  DrawShared(job.generator, window, kFirstAttemptDraw, block);
  TakeFirstSteps(job, window, block, open);
  for (uint32_t attempt = 0; open.size != 0; ++attempt) {
    TakeRetrySteps(job, window.base, attempt, block, open);
  }
  ApplyOutput(job, window, block);
}
