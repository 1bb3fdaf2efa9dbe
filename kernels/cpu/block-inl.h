// Makes one block on a CPU thread: the first step over all lanes without a
// branch, then the few open samples packed densely, round after round.

// The positions of the samples that are still open, padded for a last vector.
struct OpenList {
  alignas(64) uint64_t positions[kBlockSize + kLanes];
  uint32_t size = 0;
};

// Stores each sample's word of a draw that pairs of rows share.
HWY_NOINLINE void DrawShared(const PhiloxKeys& shared_generator, Window window,
                             uint32_t draw, double* HWY_RESTRICT words) {
  const PhiloxKeys generator = shared_generator;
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
template <typename Source>
HWY_NOINLINE void TakeFirstSteps(Window window, const Source source,
                                 double* HWY_RESTRICT block, OpenList& open) {
  constexpr uint32_t kChunk = 64;
  uint64_t undone[kBlockSize / kChunk];
  const uint32_t begin = Floor(window, kChunk);
  for (uint32_t chunk = begin; chunk < window.end; chunk += kChunk) {
    uint64_t done = 0;
    for (uint32_t i = 0; i < kChunk; i += kLanes) {
      const Step step = FirstStep(source.At(chunk + i), kLayers,
                                  Bits(Load(block + chunk + i)));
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
template <typename Source>
HWY_NOINLINE void TakeRetrySteps(const Job& job, uint64_t base,
                                 const Source source, uint32_t attempt,
                                 double* HWY_RESTRICT block, OpenList& open) {
  const uint32_t size = open.size;
  std::fill_n(open.positions + size, kLanes, open.positions[size - 1]);
  uint32_t kept = 0;
  for (uint32_t i = 0; i < size; i += kLanes) {
    const U64 position = Load(open.positions + i);
    const Step step = RetryStep(source.Gather(position), kLayers,
                                Bits(Lookup(block, position)), attempt,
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

template <typename Source>
HWY_NOINLINE void ApplyOutput(const Job& job, Window window,
                              const Source source, double* HWY_RESTRICT block) {
  const bool log = job.log != 0;
  if (source.AnyBoost()) {
    alignas(64) double words[kBlockSize];
    DrawShared(job.generator, window, kBoostDraw, words);
    for (uint32_t i = Floor(window, kLanes); i < window.end; i += kLanes) {
      Store(Output(source.At(i), log, Load(block + i), Bits(Load(words + i))),
            block + i);
    }
  } else if (log || source.AnyScale()) {
    for (uint32_t i = Floor(window, kLanes); i < window.end; i += kLanes) {
      Store(Output(source.At(i), log, Load(block + i)), block + i);
    }
  }
}

// Leaves the window's f64 samples in `block`, and whole vectors around them.
template <typename Source>
GAMMAD_FN void MakeBlock(const Job& job, Window window, const Source& source,
                         double* block) {
  OpenList open;
  DrawShared(job.generator, window, kFirstAttemptDraw, block);
  TakeFirstSteps(window, source, block, open);
  for (uint32_t attempt = 0; open.size != 0; ++attempt) {
    TakeRetrySteps(job, window.base, source, attempt, block, open);
  }
  ApplyOutput(job, window, source, block);
}
