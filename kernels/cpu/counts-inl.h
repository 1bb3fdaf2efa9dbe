// A block's Poisson variates: the first attempt over all lanes, then the open
// samples packed densely, round after round. As for gamma, each step is a short
// loop of its own.

// The means are a workspace's inputs, and the variates go to its counts. The
// window begins at a whole chunk.
class CountMaker {
 public:
  GAMMAD_METHOD CountMaker(const PartDraws& draws, Window window,
                           Workspace& space)
      : draws_(draws), window_(window), space_(space) {}

  HWY_NOINLINE void Run() {
    DrawOwn(draws_, window_,
            draws_.part * kPartDraws + PoissonDraw(0), firsts(), seconds());
    TakeFirstSteps();
    one_mean_ = open_.size != 0 && HasOneMean();
    for (uint32_t attempt = 0; open_.size != 0; ++attempt) {
      Propose(attempt);
      Test(attempt + 1 == kMaxPoissonAttempts);
    }
  }

 private:
  // No sample with a Poisson part has a third or a fourth word.
  GAMMAD_METHOD double* firsts() const { return space_.of(kThirdWord); }
  GAMMAD_METHOD double* seconds() const { return space_.of(kFourthWord); }

  GAMMAD_METHOD bool HasOneMean() const {
    const double* const means = space_.inputs[0].at;
    uint32_t i = window_.begin;
    while (i < window_.end && All(Load(means + i) == means[window_.begin]))
      i += kLanes;
    return i >= window_.end;
  }

  // For the open samples from entry i on.
  GAMMAD_METHOD F64 Gather(const double* values, uint32_t i) const {
    return FromBits(LookupAt(values, open_.positions + i, ~uint64_t{0}));
  }
  GAMMAD_METHOD PoissonMean MeanAt(uint32_t i) const {
    const auto input = [&](int k) GAMMAD_INLINE {
      const double* const values = space_.inputs[k].at;
      return one_mean_ ? F64(values[window_.begin]) : Gather(values, i);
    };
    return {input(0), input(1), input(2), input(3)};
  }

  HWY_NOINLINE void TakeFirstSteps() {
    const Row* const in = space_.inputs;
    ListUnless(window_.begin, window_.end, open_,
               [&](uint32_t i) GAMMAD_INLINE {
                 const PoissonMean p = {Load(in[0].at + i), Load(in[1].at + i),
                                        Load(in[2].at + i), Load(in[3].at + i)};
                 const Words words = {Bits(Load(firsts() + i)),
                                      Bits(Load(seconds() + i))};
                 Mask done = p.mean < kLeastMeanToReject;
                 F64 k = 0.0;
                 if (Any(done)) k = InvertPoisson(p, words.first);
                 if (!All(done)) {
                   const PoissonAttempt attempt = ProposePoisson(p, words);
                   k = Select(done, k, attempt.k);
                   done = Or(done, attempt.squeezed);
                 }
                 Store(k, space_.counts.at + i);
                 return done;
               });
  }

  // Leaves each open sample's count, level and bound in the rows of attempts.
  // A squeezed one's level is 0.
  HWY_NOINLINE void Propose(uint32_t number) {
    auto& [counts, levels, bounds] = space_.attempts;
    const uint32_t size = open_.size;
    for (uint32_t i = 0; i < size; i += kLanes) {
      const Words words =
          number == 0
              ? Words{Bits(Gather(firsts(), i)), Bits(Gather(seconds(), i))}
              : draws_(Load(open_.positions + i), PoissonDraw(number));
      Store(FromBits(words.first), counts.at + i);
      Store(FromBits(words.second), levels.at + i);
    }
    for (uint32_t i = 0; i < size; i += kLanes) {
      const PoissonMean p = MeanAt(i);
      const PoissonAttempt attempt = ProposePoisson(
          p, {Bits(Load(counts.at + i)), Bits(Load(levels.at + i))});
      Store(attempt.k, counts.at + i);
      Store(Select(attempt.squeezed, 0.0, PoissonLevel(p, attempt)),
            levels.at + i);
      Store(attempt.distance, bounds.at + i);
    }
    for (uint32_t i = 0; i < size; i += kLanes)
      Store(PoissonBound(MeanAt(i).mean, Load(counts.at + i),
                         Load(bounds.at + i)),
            bounds.at + i);
  }

  // Keeps the samples whose attempts fail. After the last, they take the mode.
  HWY_NOINLINE void Test(bool last) {
    const auto& attempts = space_.attempts;
    List kept;
    ListUnless(0, open_.size, kept, [&](uint32_t i) GAMMAD_INLINE {
      const F64 level = Load(attempts.levels.at + i);
      return Or(level == 0.0,
                AcceptsPoisson(Load(attempts.counts.at + i), level,
                               Load(attempts.bounds.at + i)));
    });
    for (uint32_t i = 0; i < open_.size; ++i)
      space_.counts.at[open_.positions[i]] = attempts.counts.at[i];
    open_.Keep(kept);
    while (last && open_.size != 0) {
      const uint64_t at = open_.positions[--open_.size];
      space_.counts.at[at] = std::floor(space_.inputs[0].at[at]);
    }
  }

  const PartDraws draws_;
  const Window window_;
  Workspace& space_;
  bool one_mean_ = false;
  List open_;
};
