// A block's Poisson variates: the first attempt over all lanes, then the open
// samples packed densely, round after round. As for gamma, each step is a short
// loop of its own.

// InvertPoisson with half the operations. That one also stops when the sum no
// longer grows, after which it never passes u.
GAMMAD_FN F64 InvertInStrides(F64 mean, F64 none, U64 word) {
  constexpr uint32_t kStride = 4;
  const F64 u = Select(mean < kLeastMeanToReject, UniformOf(word), 0.0);
  F64 term = none;
  F64 sum = none;
  F64 k = 0.0;
  for (uint32_t first = 0; first < 60; first += kStride) {
    GAMMAD_UNROLL
    for (uint32_t i = 0; i < kStride; ++i) {
      k = k + OneIf(u > sum);
      term = term * (mean * kReciprocals[first + i]);
      sum = sum + term;
    }
    if (!Any(u > sum)) return k;
  }
  return InvertPoisson({mean, none, 0.0, 0.0}, word);
}

// The means are a workspace's inputs, and the variates go to its counts.
class CountMaker {
 public:
  // Position i has its inputs at i & varied.
  GAMMAD_METHOD CountMaker(const PartDraws& draws, Window window,
                           uint32_t varied, Workspace& space)
      : draws_(draws), window_(window), varied_(varied), space_(space) {}

  HWY_NOINLINE void Run() {
    DrawOwn(draws_, window_, draws_.part * kPartDraws + PoissonDraw(0),
            firsts(), seconds());
    MakeFirstAttempts();
    uint32_t attempt = 1;
    while (open_.size > kFewEntries && attempt < kMaxPoissonAttempts) {
      draws_.ForList(open_, PoissonDraw(attempt++), firsts(), seconds());
      AttemptForList();
    }
    for (const uint64_t at : std::span(open_.positions, open_.size))
      space_.counts.at[at] = FinishOne(at, attempt);
  }

 private:
  // No sample with a Poisson part has a third or a fourth word.
  GAMMAD_METHOD double* firsts() const { return space_.of(kThirdWord); }
  GAMMAD_METHOD double* seconds() const { return space_.of(kFourthWord); }

  GAMMAD_METHOD PoissonMean MeanAt(const Row* in, uint32_t i) const {
    i &= varied_;
    return {Load(in[0].at + i), Load(in[1].at + i), Load(in[2].at + i),
            Load(in[3].at + i)};
  }
  GAMMAD_METHOD Words WordsAt(uint32_t i) const {
    return {BitsAt(firsts() + i), BitsAt(seconds() + i)};
  }

  // After the last attempt, a sample takes the mode.
  HWY_NOINLINE double FinishOne(uint64_t at, uint32_t next_attempt) const {
    const Row* const in = space_.inputs;
    const uint64_t i = at & varied_;
    const one::PoissonMean p = {in[0].at[i], in[1].at[i], in[2].at[i],
                                in[3].at[i]};
    for (; next_attempt < kMaxPoissonAttempts; ++next_attempt) {
      const one::PoissonAttempt attempt =
          one::ProposePoisson(p, draws_.ForOne(at, PoissonDraw(next_attempt)));
      if (attempt.squeezed || one::AcceptsPoisson(p, attempt)) return attempt.k;
    }
    return std::floor(p.mean);
  }

  // The commoner kind of mean takes all lanes, and the other is packed.
  GAMMAD_METHOD void MakeFirstAttempts() {
    const auto [_, begin, end] = window_;
    const Row* const in = space_.inputs;
    double* const counts = space_.counts.at;
    if (varied_ == 0 && in[0].at[0] < kLeastMeanToReject)
      return Invert(begin, end, in, firsts(), counts);
    if (varied_ == 0) {
      if (end - begin >= PoissonTable::kSize && PoissonTable::Serves(*in[0].at))
        table_ = &space_.table.For(MeanAt(in, 0));
      return Attempt(begin, end, in, counts, open_);
    }
    Marks small(begin, end);
    small.SetAll([&](uint32_t i) GAMMAD_INLINE {
      return Load(in[0].at + i) < kLeastMeanToReject;
    });
    const uint32_t large = small.CountUnset();
    if (large > (end - begin) / 2) {
      Attempt(begin, end, in, counts, open_);
      if (large != end - begin) InvertUnset(small.Inverse());
      return;
    }
    Invert(begin, end, in, firsts(), counts);
    if (large == 0) return;
    small.ListUnset(open_);
    Pack(open_, firsts(), firsts());
    Pack(open_, seconds(), seconds());
    AttemptForList();
  }

  HWY_NOINLINE static void Pack(const List& list, const double* from,
                                double* to) {
    for (uint32_t i = 0, size = list.size; i < size; i += kLanes)
      Store(GatherAt(from, list, i), to + i);
  }

  GAMMAD_METHOD void PutBack(const List& list) const {
    for (uint32_t i = 0; i < list.size; ++i)
      space_.counts.at[list.positions[i]] = space_.packed.counts.at[i];
  }

  // Makes the variates of the entries whose means are small.
  HWY_NOINLINE void Invert(uint32_t begin, uint32_t end, const Row* in,
                           const double* words,
                           double* HWY_RESTRICT counts) const {
    for (uint32_t i = begin / kLanes * kLanes; i < end; i += kLanes) {
      const PoissonMean p = MeanAt(in, i);
      Store(InvertInStrides(p.mean, p.b, BitsAt(words + i)), counts + i);
    }
  }

  HWY_NOINLINE void InvertUnset(Marks large) const {
    auto& [counts, packed] = space_.packed;
    List small;
    large.ListUnset(small);
    Pack(small, space_.inputs[0].at, packed[0].at);
    Pack(small, space_.inputs[1].at, packed[1].at);
    Pack(small, firsts(), packed[2].at);
    Invert(0, small.size, packed, packed[2].at, counts.at);
    PutBack(small);
  }

  // For the open samples, whose words are packed already.
  HWY_NOINLINE void AttemptForList() {
    auto& [counts, packed] = space_.packed;
    for (uint32_t k = 0; varied_ != 0 && k < 4; ++k)
      Pack(open_, space_.inputs[k].at, packed[k].at);
    List kept;
    Attempt(0, open_.size, varied_ != 0 ? packed : space_.inputs, counts.at,
            kept);
    PutBack(open_);
    open_.Keep(kept);
  }

  // Stores the count that each entry's words propose, and lists those that are
  // rejected. A small mean is never listed.
  HWY_NOINLINE void Attempt(uint32_t begin, uint32_t end, const Row* in,
                            double* counts, List& rejected) const {
    Marks accepted(begin, end);
    for (uint32_t first = begin / kLanes * kLanes; first < end;
         first += kStrip) {
      const uint32_t size = std::min(end - first, kStrip);
      Doubts doubts;
      if (table_ != nullptr) {
        JudgeByTable(first, size, counts + first, accepted, doubts);
      } else {
        JudgeByEstimate(first, size, in, counts + first, accepted, doubts);
      }
      for (const uint32_t i : std::span(doubts.vectors, doubts.size))
        TestInFull(in, i, accepted);
    }
    accepted.ListUnset(rejected);
  }

  // Its values stay in the first-level cache from one loop to the next.
  static constexpr uint32_t kStrip = 128;

  // The vectors of a strip that need the full test.
  struct Doubts {
    GAMMAD_METHOD void Note(uint32_t i, Mask settled) {
      vectors[size] = i;
      size += All(settled) ? 0 : 1;
    }

    uint32_t vectors[kStrip / kLanes];
    uint32_t size = 0;
  };

  GAMMAD_METHOD void JudgeByEstimate(uint32_t first, uint32_t size,
                                     const Row* in, double* HWY_RESTRICT counts,
                                     Marks& accepted, Doubts& doubts) const {
    alignas(64) double levels[kStrip];  // Negative if no test is needed.
    alignas(64) double slopes[kStrip];
    alignas(64) double exponents[kStrip];  // At first, the distances.
    alignas(64) double to_accept[kStrip];
    alignas(64) double to_reject[kStrip];
    for (uint32_t i = 0; i < size; i += kLanes) {
      const PoissonMean p = MeanAt(in, first + i);
      const PoissonAttempt attempt = ProposePoisson(p, WordsAt(first + i));
      Store(attempt.k, counts + i);
      Store(attempt.distance, exponents + i);
      Store(attempt.slope * attempt.slope, slopes + i);
      Store(Select(NeedsNoTest(p, attempt), -1.0, SquaredLevel(p, attempt)),
            levels + i);
    }
    for (uint32_t i = 0; i < size; i += kLanes) {
      const PoissonEstimate estimate = EstimatePoisson(
          MeanAt(in, first + i).mean, Load(counts + i), Load(exponents + i));
      Store(estimate.exponent, exponents + i);
      Store(estimate.to_accept, to_accept + i);
      Store(estimate.to_reject, to_reject + i);
    }
    for (uint32_t i = 0; i < size; i += kLanes) {
      const F64 level = Load(levels + i);
      const F64 bound = Load(slopes + i) * RoughExp(Load(exponents + i));
      const Mask yes = Or(level < 0.0, level < bound * Load(to_accept + i));
      const Mask no =
          Or(Load(counts + i) < 0.0, level * Load(to_reject + i) > bound);
      accepted.Set(first + i, yes);
      doubts.Note(first + i, Or(yes, no));
    }
  }

  GAMMAD_METHOD void JudgeByTable(uint32_t first, uint32_t size,
                                  double* HWY_RESTRICT counts, Marks& accepted,
                                  Doubts& doubts) const {
    alignas(64) double levels[kStrip];  // Negative if no test is needed.
    alignas(64) double slopes[kStrip];
    alignas(64) double entries[kStrip];
    const PoissonMean p = MeanAt(space_.inputs, 0);
    for (uint32_t i = 0; i < size; i += kLanes) {
      const PoissonAttempt attempt = ProposePoisson(p, WordsAt(first + i));
      Store(attempt.k, counts + i);
      Store(PoissonTable::EntryOf(attempt.k), entries + i);
      Store(attempt.slope, slopes + i);
      Store(Select(attempt.squeezed, -1.0, attempt.v), levels + i);
    }
    for (uint32_t i = 0; i < size; i += kLanes) {
      const F64 level = Load(levels + i);
      const F64 bound = Load(slopes + i) * table_->At(entries + i);
      const Mask yes = level < bound * (1 - PoissonTable::kMargin);
      accepted.Set(first + i, yes);
      doubts.Note(first + i,
                  Or(yes, level > Abs(bound) * (1 + PoissonTable::kMargin)));
    }
  }

  GAMMAD_METHOD static Mask NeedsNoTest(const PoissonMean& p,
                                        const PoissonAttempt& attempt) {
    return Or(attempt.squeezed, p.mean < kLeastMeanToReject);
  }

  HWY_NOINLINE void TestInFull(const Row* in, uint32_t i,
                               Marks& accepted) const {
    const PoissonMean p = MeanAt(in, i);
    const PoissonAttempt attempt = ProposePoisson(p, WordsAt(i));
    accepted.Set(i, Or(NeedsNoTest(p, attempt), AcceptsPoisson(p, attempt)));
  }

  const PartDraws draws_;
  const Window window_;
  const uint32_t varied_;
  Workspace& space_;
  const PoissonTable* table_ = nullptr;
  List open_;
};
