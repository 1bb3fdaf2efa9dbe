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
GAMMAD_FN uint32_t TakeFirstSteps(const Job& job, uint64_t base,
                                  GAMMAD_LOCAL Workspace* space) {
  uint32_t open_rows = 0;
  GAMMAD_UNROLL
  for (uint32_t row = 0; row < kBlockRows; row += 2) {
    const uint32_t at = row * kRowSize + ThreadIndex();
    const Words words =
        Draw(job.generator, Low(base) + at, High(base), kFirstAttemptDraw);
    const Step even = FirstStep(job.params, space->layers, words.first);
    const Step odd = FirstStep(job.params, space->layers, words.second);
    space->block[at] = even.value_or_word;
    space->block[at + kRowSize] = odd.value_or_word;
    if (!even.done) open_rows |= 1U << row;
    if (!odd.done) open_rows |= 2U << row;
  }
  return open_rows;
}

// Leaves the block's accepted candidates in space->block. `listed` is the value
// of space->opened before this block; returns its value after.
GAMMAD_FN uint32_t MakeCandidates(const Job& job, uint64_t base,
                                  uint32_t listed,
                                  GAMMAD_LOCAL Workspace* space) {
  for (uint32_t rows = TakeFirstSteps(job, base, space); rows != 0;) {
    const uint32_t row = HighestBit(rows);
    rows ^= 1U << row;
    space->open[AtomicAdd(&space->opened, 1) - listed] =
        static_cast<uint16_t>(row * kRowSize + ThreadIndex());
  }
  Barrier();
  const uint32_t opened = space->opened;
  for (uint32_t i = ThreadIndex(); i < opened - listed; i += kGroupSize) {
    const uint32_t at = space->open[i];
    const OwnDraws draws = {job.generator, Low(base) + at, High(base)};
    Step step = {false, space->block[at]};
    GAMMAD_NO_UNROLL
    for (uint32_t attempt = 0; !step.done; ++attempt) {
      step = RetryStep(job.params, space->layers, Bits(step.value_or_word),
                       attempt, draws);
    }
    space->block[at] = step.value_or_word;
  }
  Barrier();
  return opened;
}

// This thread's f64 samples. Its column of space->block is then free.
GAMMAD_FN Column OutputColumn(const Job& job, uint64_t base,
                              GAMMAD_LOCAL Workspace* space) {
  GAMMAD_LOCAL double* const own = space->block + ThreadIndex();
  const bool log = job.log != 0;
  double scale = job.params.scale;
  if (job.params.boost != 0 || log) {
    GAMMAD_NO_UNROLL
    for (uint32_t at = 0; at < kBlockSize; at += 2 * kRowSize) {
      const uint32_t below = at + kRowSize;
      if (job.params.boost != 0) {
        const Words words = Draw(job.generator, Low(base) + at + ThreadIndex(),
                                 High(base), kBoostDraw);
        own[at] = BoostedOutput(job.params, log, own[at], words.first);
        own[below] = BoostedOutput(job.params, log, own[below], words.second);
      } else {
        own[at] = ScaledLog(job.params, own[at]);
        own[below] = ScaledLog(job.params, own[below]);
      }
    }
    scale = 1;
  }
  Column column;
  GAMMAD_UNROLL
  for (uint32_t at = 0; at < kBlockSize; at += kRowSize) {
    column.values[at / kRowSize] = own[at] * scale;
  }
  return column;
}
