// Makes one block in a group's local memory. A loop in each thread would make
// most warps run twice near shape 1, so the open samples are listed and retried
// side by side.

struct Workspace {
  uint64_t layers[kLayerCount];
  double block[kBlockSize];
  uint16_t open[kBlockSize];
  // Counts the open samples of all blocks so far. Resetting it would take
  // another barrier.
  uint32_t opened;
};

// A thread's column of a block.
struct Column {
  double values[kBlockRows];
};

GAMMAD_FN void InitWorkspace(GAMMAD_LOCAL Workspace* space) {
  for (uint32_t i = ThreadIndex(); i < kLayerCount; i += kGroupSize) {
    space->layers[i] = kLayers[i];
  }
  if (ThreadIndex() == 0) space->opened = 0;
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

// Leaves the block's accepted candidates in space->block.
template <typename Source>
GAMMAD_FN void MakeCandidates(const Job& job, const Window& window,
                              Source source, uint32_t& listed,
                              GAMMAD_LOCAL Workspace* space) {
  for (uint32_t rows = TakeFirstSteps(job, window, source, space); rows != 0;) {
    const uint32_t row = HighestBit(rows);
    rows ^= 1U << row;
    space->open[AtomicAdd(&space->opened, 1) - listed] =
        static_cast<uint16_t>(row * kRowSize + ThreadIndex());
  }
  Barrier();
  const uint32_t opened = space->opened;
  for (uint32_t i = ThreadIndex(); i < opened - listed; i += kGroupSize) {
    const uint32_t at = space->open[i];
    const Params params = source.At(window, at);
    const OwnDraws draws = {job.generator, Low(window.base) + at,
                            High(window.base)};
    Step step = {false, space->block[at]};
    GAMMAD_NO_UNROLL
    for (uint32_t attempt = 0; !step.done; ++attempt) {
      step = RetryStep(params, space->layers, Bits(step.value_or_word), attempt,
                       draws);
    }
    space->block[at] = step.value_or_word;
  }
  Barrier();
  listed = opened;
}

// Turns this thread's candidates into samples, where they lie.
template <typename Source>
GAMMAD_FN void ApplyOutput(const Job& job, const Window& window, Source source,
                           GAMMAD_LOCAL double* block) {
  GAMMAD_NO_UNROLL
  for (uint32_t row = 0; row < kBlockRows; row += 2) {
    const uint32_t at = row * kRowSize + ThreadIndex();
    const uint32_t below = at + kRowSize;
    Words words = {0, 0};
    if (source.Boosts(window, at) || source.Boosts(window, below)) {
      words = Draw(job.generator, Low(window.base) + at, High(window.base),
                   kBoostDraw);
    }
    block[at] =
        Output(source.At(window, at), job.log != 0, block[at], words.first);
    block[below] = Output(source.At(window, below), job.log != 0, block[below],
                          words.second);
  }
}

// This thread's f64 samples. Its column of space->block is then free. `listed`
// starts at 0, and follows space->opened from block to block.
template <typename Source>
GAMMAD_FN Column MakeColumn(const Job& job, const Window& window, Source source,
                            uint32_t& listed, GAMMAD_LOCAL Workspace* space) {
  MakeCandidates(job, window, source, listed, space);
  if (!source.OnlyScales()) ApplyOutput(job, window, source, space->block);
  const double scale = source.OnlyScales() ? job.params.scale : 1;
  Column column;
  GAMMAD_UNROLL
  for (uint32_t row = 0; row < kBlockRows; ++row) {
    column.values[row] = space->block[row * kRowSize + ThreadIndex()] * scale;
  }
  return column;
}
