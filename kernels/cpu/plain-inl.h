// Makes a block of any distribution, one part after another.
//
// A distribution's Sample is written for one sample. To make its parts a block
// at a time, this runs it once for each of them, and once more. In stage n, the
// earlier parts are read from memory, and part n only notes what it is asked
// for. The compiler drops whatever a stage does not need.

// For each part, all ones if its inputs vary along the block. If not it is 0,
// and they are stored for one vector.
using Varied = std::array<uint32_t, 2>;

template <int kStage>
class Staged {
 public:
  GAMMAD_METHOD Staged(Workspace& space, uint32_t at, Varied varied,
                       PartRequest& request)
      : space_(space), at_(at), varied_(varied), request_(request) {}

  GAMMAD_METHOD F64 Unit(Word word) {
    return IsMade(PartRequest::Kind::kUnit, {0, word, word}, {})
               ? UniformOf(Bits(Made(word)))
               : 0.5;
  }

  GAMMAD_METHOD F64 Normal(Word word) {
    return IsMade(PartRequest::Kind::kNormal, {0, word, word}, {}) ? Made(word)
                                                                   : 1.0;
  }

  GAMMAD_METHOD GammaPart Gamma(const GammaShape& shape, GammaWords words) {
    double* const boosts = space_.boosts[next_].at + (at_ & varied_[next_]);
    if (next_ == kStage) {
      request_.boosts |= Any(shape.boost > 0.0);
      Store(shape.boost, boosts);
    }
    if (!IsMade(PartRequest::Kind::kGamma, words, {shape.d}))
      return {1.0, 0.0, 0.0};
    return {Made(words.first), Made(words.boost), Load(boosts)};
  }

  GAMMAD_METHOD F64 Count(const PoissonMean& p, uint32_t part) {
    return IsMade(PartRequest::Kind::kPoisson, {part, kFirstWord, kFirstWord},
                  {p.mean, p.b, p.height, p.squeeze})
               ? Load(space_.counts.at + at_)
               : 1.0;
  }

  GAMMAD_METHOD F64 Count(const BinomialLaw& p, uint32_t part) {
    return IsMade(PartRequest::Kind::kBinomial, {part, kFirstWord, kFirstWord},
                  {p.mean, p.b, p.ratio, p.n, p.chance})
               ? Load(space_.counts.at + at_)
               : 1.0;
  }

 private:
  GAMMAD_METHOD bool IsMade(PartRequest::Kind kind, GammaWords words,
                            std::initializer_list<F64> inputs) {
    if (next_ == kStage) {
      request_.kind = kind;
      request_.words = words;
      for (size_t k = 0; k < inputs.size(); ++k)
        Store(inputs.begin()[k], space_.inputs[k].at + (at_ & varied_[next_]));
    }
    return next_++ < kStage;
  }

  GAMMAD_METHOD F64 Made(Word word) const {
    return Load(space_.of(word) + at_);
  }

  Workspace& space_;
  const uint32_t at_;
  const Varied varied_;
  PartRequest& request_;
  int next_ = 0;
};

// A heavy distribution needs no stages.
struct FirstWords {
  GAMMAD_METHOD F64 Unit(Word) const {
    return UniformOf(draws(Iota(at), kFirstAttemptDraw).first);
  }

  PartDraws draws;
  uint32_t at;
};

// Calls use(prepared parameters, position) for each vector of the window, and
// of the positions from `begin` on. `blocks` is as a DistributionLoops takes
// it.
template <typename D, typename Use>
GAMMAD_FN void ForEachVector(const KernelJob& job, uint32_t begin, uint32_t end,
                             const Arrays& blocks, Use use) {
  const bool varies = blocks[0] != nullptr;
  BlockOperand operands[D::kOperands];
  GAMMAD_UNROLL
  for (uint32_t k = 0; k < D::kOperands; ++k)
    operands[k] = BlockOperand::Of(job, blocks, k);
  for (uint32_t i = begin; i < end;) {
    const auto operand = [&](uint32_t k) GAMMAD_INLINE {
      return varies ? operands[k].At(i) : F64(job.scalars[k]);
    };
    const typename D::Params params =
        D::Prepare(operand, {job.dtype, job.log != 0});
    do {
      use(params, i);
      i += kLanes;
    } while (!varies && i < end);
  }
}

template <typename D, int kStage>
HWY_NOINLINE PartRequest RunStage(const KernelJob& job, Window window,
                                  const Arrays& blocks, Varied varied,
                                  Workspace& space,
                                  double* HWY_RESTRICT block) {
  constexpr bool kLast = kStage == 2;
  const bool log = job.log != 0;
  PartRequest request;
  if (!kLast && varied[kStage % 2] == 0) window.end = window.begin + 1;
  ForEachVector<D>(job, Floor(window, kLanes), window.end, blocks,
                   [&](const auto& params, uint32_t i) GAMMAD_INLINE {
                     Staged<kStage> variates(space, i, varied, request);
                     const F64 x = D::Sample(params, variates, log);
                     if (kLast) Store(x, block + i);
                   });
  return request;
}

template <typename D>
HWY_NOINLINE void MakeHeavy(const KernelJob& job, Window window,
                            const Arrays& blocks, double* block) {
  ForEachVector<D>(job, Floor(window, kLanes), window.end, blocks,
                   [&](const auto& params, uint32_t i) GAMMAD_INLINE {
                     FirstWords variates = {{job, window}, i};
                     Store(D::Sample(params, variates, job.log != 0),
                           block + i);
                   });
}

template <typename D>
concept HasALaw = D::kLawOperand < D::kOperands;

template <HasALaw D>
HWY_NOINLINE void MakeHeavy(const KernelJob& job, Window window,
                            const Arrays& blocks, double* block) {
  std::optional<decltype(D::Law(std::declval<typename D::Params>()))> law;
  ForEachVector<D>(job, Floor(window, kLanes), window.end, blocks,
                   [&](const auto& params, uint32_t i) GAMMAD_INLINE {
                     if (!law || StrideOf(job, D::kLawOperand) != 0)
                       law = D::Law(params);
                     Store(D::ValueUnder(*law, params, job.log != 0),
                           block + i);
                   });
}

// For a function, whose values do not depend on their positions.
template <typename D>
void MakeByRegion(const KernelJob& job, Window window, const Arrays& blocks,
                  double* block) {
  const uint32_t begin = Floor(window, kLanes);
  const uint32_t size = WholeVectors(window.end - begin);
  if (blocks[0] == nullptr || size < kFewestToSort)
    return MakeHeavy<D>(job, window, blocks, block);
  // The block may be an operand too, so it is written last.
  Workspace& space = OwnWorkspace();
  double* const regions = space.words[0].at;
  ForEachVector<D>(job, begin, window.end, blocks,
                   [&](const auto& params, uint32_t i) GAMMAD_INLINE {
                     Store(D::Region(params, job.log != 0),
                           regions + i - begin);
                   });
  if (!IsMixed(regions, size)) return MakeHeavy<D>(job, window, blocks, block);
  const ByRegion order(regions, size);
  Arrays sorted = blocks;
  for (uint32_t k = 0; k < D::kOperands; ++k) {
    if (StrideOf(job, k) == 0) continue;
    order.Sort(blocks[k] + begin, space.inputs[k].at);
    sorted[k] = space.inputs[k].at;
  }
  MakeHeavy<D>(job, {0, 0, size}, sorted, space.counts.at);
  order.PutBack(space.counts.at, block + begin);
}

template <typename D>
concept HasIndependentParts = requires { D::kSecondPartReads; };

template <typename D>
GAMMAD_FN Varied VariedParts(uint32_t arrays) {
  uint32_t first = arrays;
  uint32_t second = ~0U;
  if constexpr (requires { D::kFirstPartReads; }) first &= D::kFirstPartReads;
  if constexpr (HasIndependentParts<D>) second = arrays & D::kSecondPartReads;
  return {first != 0 ? ~0U : 0, second != 0 ? ~0U : 0};
}

template <typename D>
void MakeBlock(const KernelJob& job, Window window, const Arrays& blocks,
               double* block) {
  if constexpr (HasRegions<D>) {
    MakeByRegion<D>(job, window, blocks, block);
  } else if constexpr (D::kEffort == Effort::kHeavy) {
    MakeHeavy<D>(job, window, blocks, block);
  } else {
    const Varied varied = VariedParts<D>(job.arrays);
    Workspace& space = OwnWorkspace();
    // Poisson's samples are its first part.
    constexpr bool kIsACount = std::is_same_v<D, PoissonDistribution>;
    PartMaker parts(job, window, space, kIsACount ? block : space.counts.at);
    parts.Make(RunStage<D, 0>(job, window, blocks, varied, space, block),
               varied[0]);
    if constexpr (kIsACount) return;
    if constexpr (D::kEffort != Effort::kLight)
      parts.Make(RunStage<D, 1>(job, window, blocks, varied, space, block),
                 varied[1]);
    RunStage<D, 2>(job, window, blocks, varied, space, block);
  }
}
