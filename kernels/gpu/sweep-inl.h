// The loop that every sampling kernel runs. It knows no distribution: a sampler
// makes the values, and a sink takes them. README.md gives both interfaces.

// A sample after a step of its sampler. The value is arbitrary until it is
// done.
struct Outcome {
  bool done;
  double value;
};

// The outcomes at an index in an even row, and at the index one row later.
struct Outcomes {
  Outcome even;
  Outcome odd;
};

// How far a lane's k-th sample of a unit lies behind its first. Neighbouring
// lanes have neighbouring samples, and a lane has both samples of a pair.
template <typename G>
GAMMAD_FN uint32_t StepTo(uint32_t k) {
  const uint32_t pair = k / 2 * G::kLanes;
  return pair / kRowSize * 2 * kRowSize + pair % kRowSize + k % 2 * kRowSize;
}

// Samples of one lane, all in one block. The k-th is at index + StepTo(k), and
// is still open if bit k of `open` is set.
template <uint32_t kCount>
struct Batch {
  uint64_t index;
  uint32_t open;
  double values[kCount];
};

// The whole warp calls Start and then Retry for each of its units.
template <typename G, typename Sampler, typename Sink, typename Warp>
class Sweep {
 public:
  // `queue` is the warp's own, with room for G::kQueue entries.
  GAMMAD_METHOD Sweep(const KernelJob& job, Sampler sampler, Sink sink,
                      Warp& warp, GAMMAD_LOCAL uint64_t* queue)
      : job_(job), sampler_(sampler), sink_(sink), warp_(warp), queue_(queue) {}

  GAMMAD_METHOD bool Covers(uint64_t index) const {
    return index - job_.offset < job_.count;
  }

  // Takes the first step of the job's samples in the unit that starts at index
  // `base`. Returns a bit for each of this lane's that stays open.
  GAMMAD_METHOD uint32_t Start(uint64_t base) const {
    if (!sampler_.IsCommon() || !Covers(base) || !Covers(base + G::kUnit - 1))
      return StartAny(base);
    uint32_t open = 0;
    sampler_.Specialize([&](auto sampler) GAMMAD_INLINE {
      sink_.Specialize([&](auto sink) GAMMAD_INLINE {
        open = StartWhole(base, sampler, sink);
      });
    });
    return open;
  }

  // Queues the open samples of a unit, and retries while `least` or more wait.
  // The oldest go first, while the cache still has their neighbours.
  GAMMAD_METHOD void Retry(uint64_t base, uint32_t open, uint32_t least) {
    uint64_t entry = 0;
    uint32_t again = 0;  // 1 if that entry needs another attempt.
    for (;;) {
      // One sum counts both kinds. Those that return always fit.
      const Tally tally = warp_.Sum(PopCount(open) + (again << 16));
      if (again != 0)
        At(size_ + (tally.before >> 16)) =
            entry + (uint64_t{1} << kAttemptShift);
      size_ += tally.total >> 16;
      for (uint32_t i = size_ + (tally.before & 0xFFFF);
           open != 0 && i < G::kQueue; ++i) {
        const uint32_t k = HighestBit(open);
        open ^= 1U << k;
        At(i) = Advance(base, warp_.Lane() + StepTo<G>(k));
      }
      size_ += tally.total & 0xFFFF;
      if (size_ > G::kQueue) size_ = G::kQueue;
      warp_.Sync();
      if (size_ < least) return;

      const uint32_t taken = size_ < G::kLanes ? size_ : G::kLanes;
      const bool busy = warp_.Lane() < taken;
      entry = At(warp_.Lane());
      head_ += taken;
      size_ -= taken;
      const uint64_t index = entry & ((uint64_t{1} << kAttemptShift) - 1);
      Outcome outcome = {false, 0};
      if (busy) outcome = sampler_.Retry(index, Low(entry >> kAttemptShift));
      again = busy && !outcome.done ? 1 : 0;
      // In the branch above, this would run short of registers.
      if (outcome.done)
        Put(index, {true, sampler_.Finish(index, outcome.value)});
      // Here, and not at the top, it lets nvcc see that the lanes stay
      // together.
      warp_.Sync();
    }
  }

 private:
  static constexpr uint32_t kSamplesPerLane = G::kUnit / G::kLanes;
  // A queue's entry is an index, with the attempt to be decided above it.
  static constexpr uint32_t kAttemptShift = 56;

  // A unit never crosses a multiple of 2^32.
  GAMMAD_METHOD static uint64_t Advance(uint64_t index, uint32_t distance) {
    return Join(High(index), Low(index) + distance);
  }

  // The main loop.
  template <typename FastSampler, typename FastSink>
  GAMMAD_METHOD uint32_t StartWhole(uint64_t base, const FastSampler& sampler,
                                    const FastSink& sink) const {
    constexpr uint32_t kBatch = FastSampler::kBatch;
    const uint64_t first = Advance(base, warp_.Lane());
    uint32_t open = 0;
    GAMMAD_NO_UNROLL
    for (uint32_t k = 0; k < kSamplesPerLane; k += kBatch) {
      Batch<kBatch> batch;
      batch.index = Advance(first, StepTo<G>(k));
      batch.open = 0;
      GAMMAD_UNROLL
      for (uint32_t i = 0; i < kBatch; i += 2) {
        const Outcomes pair = sampler.Start(Advance(batch.index, StepTo<G>(i)));
        batch.values[i] = pair.even.value;
        batch.values[i + 1] = pair.odd.value;
        if (!pair.even.done) batch.open |= 1U << i;
        if (!pair.odd.done) batch.open |= 2U << i;
      }
      sink.Put(batch);
      open |= batch.open << k;
    }
    return open;
  }

  // The same for the units at the job's ends, and for uncommon jobs.
  GAMMAD_METHOD uint32_t StartAny(uint64_t base) const {
    uint32_t open = 0;
    GAMMAD_NO_UNROLL
    for (uint32_t k = 0; k < kSamplesPerLane; k += 2) {
      const uint64_t even = Advance(base, warp_.Lane() + StepTo<G>(k));
      const uint64_t odd = Advance(even, kRowSize);
      if (!Covers(even) && !Covers(odd)) continue;
      const Outcomes pair = sampler_.Start(even);
      if (Covers(even)) open |= Put(even, pair.even) << k;
      if (Covers(odd)) open |= Put(odd, pair.odd) << (k + 1);
    }
    return open;
  }

  // Returns 1 if the sample is open.
  GAMMAD_METHOD uint32_t Put(uint64_t index, Outcome outcome) const {
    const Batch<1> one = {index, outcome.done ? 0U : 1U, {outcome.value}};
    sink_.Put(one);
    return one.open;
  }

  GAMMAD_METHOD GAMMAD_LOCAL uint64_t& At(uint32_t i) const {
    return queue_[(head_ + i) % G::kQueue];
  }

  const KernelJob& job_;
  const Sampler sampler_;
  const Sink sink_;
  Warp& warp_;
  GAMMAD_LOCAL uint64_t* const queue_;
  uint32_t head_ = 0;
  uint32_t size_ = 0;
};

// WarpInGroup, for a geometry whose one warp may be several of the device's.
template <typename G>
GAMMAD_FN uint32_t WarpOf() {
  return G::kWarps == 1 ? 0 : WarpInGroup();
}

// Makes all of a job's samples. The launch's warps take its units in turns.
template <typename G, typename Sampler, typename Sink, typename Warp>
GAMMAD_FN void SweepJob(const KernelJob& job, Sampler sampler, Sink sink,
                        Warp& warp, GAMMAD_LOCAL uint64_t* queue) {
  Sweep<G, Sampler, Sink, Warp> sweep(job, sampler, sink, warp, queue);
  const uint64_t stride = uint64_t{GroupCount()} * G::kWarps * G::kUnit;
  uint64_t base =
      (job.offset / G::kUnit + GroupIndex() * G::kWarps + WarpOf<G>()) *
      G::kUnit;
  if (base >= job.offset + job.count) return;
  for (bool more = true; more; base += stride) {
    const uint32_t open = sweep.Start(base);
    more = sweep.Covers(base + stride);
    sweep.Retry(base, open, more ? G::kLanes : 1);
  }
}
