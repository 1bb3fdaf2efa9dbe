// A block's counts: the first attempt over all lanes, then the open
// samples packed densely, round after round. As for gamma, each step is a short
// loop of its own.

// InvertCount with half the operations. That one also stops when the sum no
// longer grows, after which it never passes u.
template <typename Law>
GAMMAD_FN F64 InvertInStrides(const Law& p, U64 word) {
  constexpr uint32_t kStride = 4;
  const F64 u = Select(p.mean < kLeastMeanToReject, UniformOf(word), 0.0);
  F64 term = p.b;
  F64 sum = p.b;
  F64 k = 0.0;
  for (uint32_t first = 0; first < 60; first += kStride) {
    GAMMAD_UNROLL
    for (uint32_t i = 0; i < kStride; ++i) {
      k = k + OneIf(u > sum);
      term = term * NextRatio(p, first + i);
      sum = sum + term;
    }
    if (!Any(u > sum)) return k;
  }
  return InvertCount(p, word);
}

// The laws are a workspace's inputs.
template <typename Law>
class CountMaker {
  using Traits = LawTraits<Law>;
  using OneLaw = typename Traits::One;

 public:
  // Position i has its inputs at i & varied.
  GAMMAD_METHOD CountMaker(const PartDraws& draws, Window window,
                           uint32_t varied, Workspace& space, double* counts)
      : draws_(draws),
        window_(window),
        varied_(varied),
        space_(space),
        counts_(counts) {}

  HWY_NOINLINE void Run() {
    if (varied_ == 0 && space_.inputs[0].at[0] < kLeastMeanToReject &&
        window_.end - window_.begin >= kChunk)
      return InvertAtOneMean();
    DrawOwn(draws_, window_, draws_.part * kPartDraws + CountDraw(0), firsts(),
            seconds());
    MakeFirstAttempts();
    uint32_t attempt = 1;
    while (open_.size > kFewEntries && attempt < kMaxCountAttempts) {
      draws_.ForList(open_, CountDraw(attempt++), firsts(), seconds());
      AttemptForList();
    }
    for (const uint64_t at : std::span(open_.positions, open_.size))
      counts_[at] = FinishOne(at, attempt);
  }

 private:
  // No sample with a count has a third or a fourth word.
  GAMMAD_METHOD double* firsts() const { return space_.of(kThirdWord); }
  GAMMAD_METHOD double* seconds() const { return space_.of(kFourthWord); }

  template <typename Made, typename Field>
  GAMMAD_METHOD static Made Assemble(Field field) {
    if constexpr (Traits::kFields == 4) {
      return {field(0), field(1), field(2), field(3)};
    } else {
      return {field(0), field(1), field(2), field(3), field(4)};
    }
  }
  GAMMAD_METHOD Law LawAt(const Row* in, uint32_t i) const {
    return Assemble<Law>([&](uint32_t k) GAMMAD_INLINE {
      return Load(in[k].at + (i & varied_));
    });
  }
  GAMMAD_METHOD OneLaw OneLawAt(uint64_t i) const {
    return Assemble<OneLaw>([&](uint32_t k) GAMMAD_INLINE {
      return space_.inputs[k].at[i & varied_];
    });
  }
  GAMMAD_METHOD Words WordsAt(uint32_t i) const {
    return {BitsAt(firsts() + i), BitsAt(seconds() + i)};
  }

  HWY_NOINLINE double FinishOne(uint64_t at, uint32_t next_attempt) const {
    const OneLaw p = OneLawAt(at);
    for (; next_attempt < kMaxCountAttempts; ++next_attempt) {
      const one::CountAttempt attempt =
          one::ProposeCount(p, draws_.ForOne(at, CountDraw(next_attempt)));
      if (attempt.squeezed || one::AcceptsCount(p, attempt)) return attempt.k;
    }
    return one::LastResort(p);
  }

  // The commoner kind of mean takes all lanes, and the other is packed.
  GAMMAD_METHOD void MakeFirstAttempts() {
    const auto [_, begin, end] = window_;
    const Row* const in = space_.inputs;
    double* const counts = counts_;
    if (varied_ == 0 && in[0].at[0] < kLeastMeanToReject)
      return Invert(begin, end, in, firsts(), counts);
    if (varied_ == 0) {
      if (end - begin >= CountTable::kSize) {
        if (!Traits::FitsTable(OneLawAt(0))) return SqueezeAndAttempt();
        table_ = &space_.table.For(LawAt(in, 0), OneLawAt(0));
      }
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

  // At one large mean, the squeeze leaves only a fifth to be judged.
  HWY_NOINLINE void SqueezeAndAttempt() {
    const Law p = LawAt(space_.inputs, 0);
    double* const counts = counts_;
    ListUnless(window_.begin, window_.end, open_,
               [&](uint32_t i) GAMMAD_INLINE {
                 const CountAttempt attempt = ProposeCount(p, WordsAt(i));
                 Store(attempt.k, counts + i);
                 return attempt.squeezed;
               });
    Pack(open_, firsts(), firsts());
    Pack(open_, seconds(), seconds());
    List kept;
    Attempt(0, open_.size, space_.inputs, space_.packed.counts.at, kept);
    open_.Keep(kept);
  }

  HWY_NOINLINE static void Pack(const List& list, const double* from,
                                double* to) {
    for (uint32_t i = 0, size = list.size; i < size; i += kLanes)
      Store(GatherAt(from, list, i), to + i);
  }

  GAMMAD_METHOD void PutBack(const List& list) const {
    for (uint32_t i = 0; i < list.size; ++i)
      counts_[list.positions[i]] = space_.packed.counts.at[i];
  }

  // Makes the variates of the entries whose means are small.
  HWY_NOINLINE void Invert(uint32_t begin, uint32_t end, const Row* in,
                           const double* words,
                           double* HWY_RESTRICT counts) const {
    for (uint32_t i = begin / kLanes * kLanes; i < end; i += kLanes) {
      Store(InvertInStrides(LawAt(in, i), BitsAt(words + i)), counts + i);
    }
  }

  HWY_NOINLINE void InvertAtOneMean() const {
    alignas(64) uint32_t tops[kBlockSize + kLanes];
    DrawTops(draws_, window_, draws_.part * kPartDraws + CountDraw(0), tops);
    const CountSteps steps(OneLawAt(0));
    for (uint32_t i = Floor(window_, kLanes);
         (i = steps.Count(tops, i, window_.end, counts_)) < window_.end;
         i += kLanes) {
      Store(InvertInStrides(LawAt(space_.inputs, i),
                            draws_(Iota(i), CountDraw(0)).first),
            counts_ + i);
    }
  }

  HWY_NOINLINE void InvertUnset(Marks large) const {
    auto& [counts, packed] = space_.packed;
    List small;
    large.ListUnset(small);
    for (uint32_t k = 0; k < Traits::kFieldsToInvert; ++k)
      Pack(small, space_.inputs[k].at, packed[k].at);
    double* const words = packed[Traits::kFieldsToInvert].at;
    Pack(small, firsts(), words);
    Invert(0, small.size, packed, words, counts.at);
    PutBack(small);
  }

  // For the open samples, whose words are packed already.
  HWY_NOINLINE void AttemptForList() {
    auto& [counts, packed] = space_.packed;
    for (uint32_t k = 0; varied_ != 0 && k < Traits::kFields; ++k)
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
      const Law p = LawAt(in, first + i);
      const CountAttempt attempt = ProposeCount(p, WordsAt(first + i));
      Store(attempt.k, counts + i);
      Store(attempt.distance, exponents + i);
      const Sides sides = SidesOf(p, attempt);
      Store(sides.right, slopes + i);
      Store(Select(NeedsNoTest(p, attempt), -1.0, sides.left), levels + i);
    }
    for (uint32_t i = 0; i < size; i += kLanes) {
      const CountEstimate estimate = EstimateOf(
          LawAt(in, first + i), Load(counts + i), Load(exponents + i));
      Store(estimate.exponent, exponents + i);
      Store(estimate.to_accept, to_accept + i);
      Store(estimate.to_reject, to_reject + i);
    }
    for (uint32_t i = 0; i < size; i += kLanes) {
      const F64 level = Load(levels + i);
      const F64 bound = Load(slopes + i) * RoughExp(Load(exponents + i));
      const Mask yes = Or(level < 0.0, level < bound * Load(to_accept + i));
      const Mask no =
          Or(Not(IsPossible(LawAt(in, first + i), Load(counts + i))),
             level * Load(to_reject + i) > bound);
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
    const Law p = LawAt(space_.inputs, 0);
    for (uint32_t i = 0; i < size; i += kLanes) {
      const CountAttempt attempt = ProposeCount(p, WordsAt(first + i));
      Store(attempt.k, counts + i);
      Store(CountTable::EntryOf<Law>(attempt.k), entries + i);
      Store(attempt.slope, slopes + i);
      Store(Select(attempt.squeezed, -1.0, attempt.v), levels + i);
    }
    for (uint32_t i = 0; i < size; i += kLanes) {
      const F64 level = Load(levels + i);
      const F64 bound = Load(slopes + i) * table_->At(entries + i);
      const Mask yes = level < bound * (1 - CountTable::kMargin);
      accepted.Set(first + i, yes);
      doubts.Note(first + i,
                  Or(yes, level > Abs(bound) * (1 + CountTable::kMargin)));
    }
  }

  GAMMAD_METHOD static Mask NeedsNoTest(const Law& p,
                                        const CountAttempt& attempt) {
    return Or(attempt.squeezed, p.mean < kLeastMeanToReject);
  }

  HWY_NOINLINE void TestInFull(const Row* in, uint32_t i,
                               Marks& accepted) const {
    const Law p = LawAt(in, i);
    const CountAttempt attempt = ProposeCount(p, WordsAt(i));
    accepted.Set(i, Or(NeedsNoTest(p, attempt), AcceptsCount(p, attempt)));
  }

  const PartDraws draws_;
  const Window window_;
  const uint32_t varied_;
  Workspace& space_;
  double* const counts_;
  const CountTable* table_ = nullptr;
  List open_;
};
