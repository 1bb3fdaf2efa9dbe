// Makes one block in a group's local memory. A loop in each thread would make
// most warps run twice near shape 1, so the open samples are listed and retried
// side by side.

struct Workspace {
  uint64_t layers[kLayerCount];
  double block[kBlockSize];
  uint16_t open[kBlockSize];
  // The lengths of both lists, over all blocks so far. Resetting them would
  // take more barriers.
  uint32_t opened[2];
};

// A thread's copy of those lengths, before the block in hand.
struct Listed {
  uint32_t first = 0;
  uint32_t second = 0;
};

// The second list lies in the upper half of Workspace::open. An entry is a
// position, plus kBlockSize if its first attempt has been rejected.
constexpr uint32_t kSecondList = kBlockSize / 2;

// A thread's column of a block.
struct Column {
  double values[kBlockRows];
};

// Calls visit(row, whether the window has this thread's sample of that row).
template <typename Visit>
GAMMAD_FN void ForRows(const Window& window, Visit visit) {
  if (IsWhole(window)) {
    GAMMAD_UNROLL
    for (uint32_t row = 0; row < kBlockRows; ++row) visit(row, true);
  } else {
    GAMMAD_UNROLL
    for (uint32_t row = 0; row < kBlockRows; ++row)
      visit(row, Contains(window, row * kRowSize + ThreadIndex()));
  }
}

GAMMAD_FN void InitWorkspace(GAMMAD_LOCAL Workspace* space) {
  for (uint32_t i = ThreadIndex(); i < kLayerCount; i += kGroupSize) {
    space->layers[i] = kLayers[i];
  }
  if (ThreadIndex() < 2) space->opened[ThreadIndex()] = 0;
  Barrier();
}

// Returns a bit for each row whose sample is still open.
template <typename Source>
GAMMAD_FN uint32_t TakeFirstSteps(const Job& job, const Window& window,
                                  Source source,
                                  GAMMAD_LOCAL Workspace* space) {
  const uint64_t base = window.base;
  uint32_t open_rows = 0;
  GAMMAD_UNROLL
  for (uint32_t row = 0; row < kBlockRows; row += 2) {
    const uint32_t at = row * kRowSize + ThreadIndex();
    const Words words =
        Draw(job.generator, Low(base) + at, High(base), kFirstAttemptDraw);
    const Step even =
        FirstStep(source.At(window, at), space->layers, words.first);
    const Step odd = FirstStep(source.At(window, at + kRowSize), space->layers,
                               words.second);
    space->block[at] = even.value_or_word;
    space->block[at + kRowSize] = odd.value_or_word;
    if (!even.done) open_rows |= 1U << row;
    if (!odd.done) open_rows |= 2U << row;
  }
  return open_rows;
}

// Retries the samples of a list until each is done.
template <typename Source>
GAMMAD_FN void Settle(const Job& job, const Window& window, Source source,
                      uint32_t begin, uint32_t end,
                      GAMMAD_LOCAL Workspace* space) {
  for (uint32_t i = begin + ThreadIndex(); i < end; i += kGroupSize) {
    const uint32_t at = space->open[i] % kBlockSize;
    const Params params = source.At(window, at);
    const OwnDraws draws = {job.generator, Low(window.base) + at,
                            High(window.base)};
    Step step = {false, space->block[at]};
    GAMMAD_NO_UNROLL
    for (uint32_t attempt = space->open[i] / kBlockSize; !step.done;
         ++attempt) {
      step = RetryStep(params, space->layers, Bits(step.value_or_word), attempt,
                       draws);
    }
    space->block[at] = step.value_or_word;
  }
}

// One retry for the samples of the first list. The few that need a second, or
// the ziggurat's edge, would hold up nearly every warp, so they move on.
template <typename Source>
GAMMAD_FN void Thin(const Job& job, const Window& window, Source source,
                    uint32_t count, uint32_t listed,
                    GAMMAD_LOCAL Workspace* space) {
  for (uint32_t i = ThreadIndex(); i < count; i += kGroupSize) {
    uint32_t at = space->open[i];
    const U64 word = Bits(space->block[at]);
    const Normal normal = ProposeNormal(space->layers, word);
    if (normal.accepted) {
      const Step step =
          Decide(source.At(window, at), space->layers, word, normal,
                 Draw(job.generator, Low(window.base) + at, High(window.base),
                      AcceptanceDraw(0)),
                 false);
      space->block[at] = step.value_or_word;
      if (step.done) continue;
      at += kBlockSize;
    }
    space->open[kSecondList + AtomicAdd(&space->opened[1], 1) - listed] =
        static_cast<uint16_t>(at);
  }
}

// Leaves the block's accepted candidates in space->block.
template <typename Source>
GAMMAD_FN void MakeCandidates(const Job& job, const Window& window,
                              Source source, Listed& listed,
                              GAMMAD_LOCAL Workspace* space) {
  // Each copy then has one form of the candidate, and not both under
  // predicates. NOLINTNEXTLINE(bugprone-branch-clone)
  uint32_t rows = source.IsLarge() ? TakeFirstSteps(job, window, source, space)
                                   : TakeFirstSteps(job, window, source, space);
  while (rows != 0) {
    const uint32_t row = HighestBit(rows);
    rows ^= 1U << row;
    space->open[AtomicAdd(&space->opened[0], 1) - listed.first] =
        static_cast<uint16_t>(row * kRowSize + ThreadIndex());
  }
  Barrier();
  uint32_t begin = 0;
  uint32_t end = space->opened[0] - listed.first;
  listed.first += end;
  // A short list fills one or two warps, which thinning would not save.
  if (end > 64 && end <= kSecondList) {
    Thin(job, window, source, end, listed.second, space);
    Barrier();
    begin = kSecondList;
    end = kSecondList + space->opened[1] - listed.second;
    listed.second += end - begin;
  }
  Settle(job, window, source, begin, end, space);
  Barrier();
}

// Replaces the candidates of each pair of this thread's rows by
// output(parameters, candidate, its word of the boost draw).
template <typename Source, typename Function>
GAMMAD_FN void MapPairs(const Job& job, const Window& window, Source source,
                        GAMMAD_LOCAL double* block, Function output) {
  GAMMAD_NO_UNROLL
  for (uint32_t row = 0; row < kBlockRows; row += 2) {
    const uint32_t at = row * kRowSize + ThreadIndex();
    const uint32_t below = at + kRowSize;
    Words words = {0, 0};
    if (source.Boosts(window, at) || source.Boosts(window, below)) {
      words = Draw(job.generator, Low(window.base) + at, High(window.base),
                   kBoostDraw);
    }
    const double first = output(source.At(window, at), block[at], words.first);
    block[below] = output(source.At(window, below), block[below], words.second);
    block[at] = first;
  }
}

// Turns this thread's candidates into samples, where they lie.
template <typename Source>
GAMMAD_FN void ApplyOutput(const Job& job, const Window& window, Source source,
                           GAMMAD_LOCAL double* block) {
  const bool log = job.log != 0;
  if (source.OnlyBoosts()) {
    // With no branch between them, a pair shares the series' coefficients.
    MapPairs(job, window, source, block,
             [](const Params& params, F64 g, U64 word) {
               return BoostedSample(params, g, LogUniform(word));
             });
  } else {
    MapPairs(job, window, source, block,
             [log](const Params& params, F64 g, U64 word) {
               return Output(params, log, g, word);
             });
  }
}

// Leaves this thread's f64 samples in its column of space->block, but for a
// factor, which it returns.
GAMMAD_FN double MakeUnscaled(const Job& job, const Window& window,
                              SameParams source, Listed& listed,
                              GAMMAD_LOCAL Workspace* space) {
  MakeCandidates(job, window, source, listed, space);
  if (source.OnlyScales()) return job.params.scale;
  ApplyOutput(job, window, source, space->block);
  return 1;
}

// This thread's f64 samples. Its column of space->block is then free.
GAMMAD_FN Column MakeColumn(const Job& job, const Window& window,
                            SameParams source, Listed& listed,
                            GAMMAD_LOCAL Workspace* space) {
  const double scale = MakeUnscaled(job, window, source, listed, space);
  Column column;
  GAMMAD_UNROLL
  for (uint32_t row = 0; row < kBlockRows; ++row) {
    column.values[row] = space->block[row * kRowSize + ThreadIndex()] * scale;
  }
  return column;
}
