// Makes one block on a CPU thread: the first step over all lanes without a
// branch, then the few open samples packed densely, round after round.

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
                                 double* HWY_RESTRICT block, List& open) {
  ListUnless(Floor(window, kChunk), window.end, open, [&](uint32_t i) {
    const Step step =
        FirstStep(source.At(i), LayersOf{block + i}, Bits(Load(block + i)));
    Store(step.value_or_word, block + i);
    return step.done;
  });
}

template <typename Source>
HWY_NOINLINE void ApplyOutput(const Job& job, Window window,
                              const Source source, double* HWY_RESTRICT block) {
  const bool log = job.log != 0;
  if (source.AnyBoost()) {
    alignas(64) double words[kBlockSize];
    DrawShared(job.generator, window, kBoostDraw, words);
    // Together, log and exp are too long for the core to overlap iterations.
    for (uint32_t i = Floor(window, kLanes); i < window.end; i += kLanes)
      Store(LogUniform(Bits(Load(words + i))), words + i);
    for (uint32_t i = Floor(window, kLanes); i < window.end; i += kLanes) {
      Store(Output(source.At(i), log, Load(block + i), Load(words + i)),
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
  List open;
  DrawShared(job.generator, window, kFirstAttemptDraw, block);
  TakeFirstSteps(window, source, block, open);
  for (uint32_t attempt = 0; open.size != 0; ++attempt) {
    TakeRetrySteps(job, window.base, source, attempt, block, open);
  }
  ApplyOutput(job, window, source, block);
}
