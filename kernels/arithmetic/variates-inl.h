// The parts of one sample, made as they are asked for. For scalar lanes only.

// The seed and the stream of a family's own sequence.
GAMMAD_FN Words FamilyWords(const PhiloxKeys& generator, uint32_t family) {
  return Draw(generator, family, 0, kFamilyDraw);
}

GAMMAD_FN PhiloxKeys FamilyKeys(const PhiloxKeys& generator, uint32_t family) {
  if (family == 0) return generator;
  const Words words = FamilyWords(generator, family);
  return KeysOf(words.first, words.second);
}

GAMMAD_FN bool IsInOddRow(uint64_t index) { return (index & kRowSize) != 0; }

// With kQuick, each part takes only its first step. The sample is then of no
// use unless done() says that those were enough. `Layers` points to kLayers, or
// to a copy of it.
template <bool kQuick, typename Layers>
class OneSample {
 public:
  // `even` is the index with the bit of odd rows cleared.
  GAMMAD_METHOD OneSample(const PhiloxKeys& generator, Layers layers,
                          uint64_t even, bool odd)
      : generator_(generator), layers_(layers), even_(even), odd_(odd) {}

  GAMMAD_METHOD bool done() const { return done_; }

  GAMMAD_METHOD F64 Unit(Word word) const { return UniformOf(WordAt(word)); }

  GAMMAD_METHOD F64 Normal(Word first) {
    U64 word = WordAt(first);
    auto normal = ProposeNormal(layers_, word);
    done_ = done_ && (normal.accepted || !kQuick);
    GAMMAD_NO_UNROLL
    for (uint32_t attempt = 0; !kQuick && attempt < kMaxAttempts; ++attempt) {
      if (!normal.accepted)
        normal = SettleEdge(word, normal.x, Own(EdgeDraw(attempt)));
      if (normal.accepted) return normal.x;
      word = Own(AcceptanceDraw(attempt)).second;
      normal = ProposeNormal(layers_, word);
    }
    return kQuick ? normal.x : 0.0;
  }

  GAMMAD_METHOD GammaPart Gamma(const GammaShape& shape, GammaWords words) {
    Step step = FirstStep(shape, layers_, WordAt(words.first));
    const auto more = [&](uint32_t draw) GAMMAD_INLINE {
      return Own(words.part * kPartDraws + draw);
    };
    GAMMAD_NO_UNROLL
    for (uint32_t attempt = 0; !kQuick && !step.done; ++attempt)
      step = RetryStep(shape, layers_, Bits(step.value_or_word), attempt, more);
    done_ = done_ && step.done;
    GammaPart part = {Select(step.done, step.value_or_word, 1.0), 0.0,
                      shape.boost};
    if (shape.boost > 0.0) part.log_u = Log(Unit(words.boost));
    return part;
  }

  template <typename Law>
  GAMMAD_METHOD F64 Count(const Law& p, uint32_t part) {
    Words words = Own(part * kPartDraws + CountDraw(0));
    if (p.mean < kLeastMeanToReject) return InvertCount(p, words.first);
    GAMMAD_NO_UNROLL
    for (uint32_t next = 1; next <= kMaxCountAttempts; ++next) {
      const CountAttempt attempt = ProposeCount(p, words);
      if (attempt.squeezed || AcceptsCount(p, attempt)) return attempt.k;
      if (kQuick) break;
      words = Own(part * kPartDraws + CountDraw(next));
    }
    done_ = !kQuick;
    return LastResort(p);
  }

 private:
  GAMMAD_METHOD Words Own(uint32_t draw) const {
    return Draw(generator_, Low(even_) | (odd_ ? kRowSize : 0), High(even_),
                draw);
  }

  // Compilers merge the draws that two calls have in common.
  GAMMAD_METHOD U64 WordAt(Word word) const {
    const bool shared = word >= kSharedWord;
    const Words words =
        Draw(generator_, Low(even_) | (odd_ && !shared ? kRowSize : 0),
             High(even_), shared ? word - kSharedWord : word / 2);
    return (shared ? odd_ : word % 2 == 1) ? words.second : words.first;
  }

  const PhiloxKeys& generator_;
  const Layers layers_;
  const uint64_t even_;
  const bool odd_;
  bool done_ = true;
};

// The whole sample at an index. `generator` has the family's keys.
template <typename Distribution, typename Layers>
GAMMAD_FN F64 WholeSample(const typename Distribution::Params& params,
                          const PhiloxKeys& generator, Layers layers,
                          uint64_t index, bool log) {
  OneSample<false, Layers> variates(
      generator, layers, index & ~uint64_t{kRowSize}, IsInOddRow(index));
  return Distribution::Sample(params, variates, log);
}

// The first `wanted` counts of a row, each of which goes to put(k, count). The
// row's chances are chance(k), and `rest` has their sum.
template <typename Distribution, typename Chance, typename Put>
GAMMAD_FN void WholeCounts(typename Distribution::Rest rest, Chance chance,
                           uint32_t wanted, PhiloxKeys generator,
                           uint64_t index, Put put) {
  const uint32_t stream = generator.stream_low;
  GAMMAD_NO_UNROLL
  for (uint32_t k = 0; k < wanted; ++k) {
    F64 count = 0.0;
    if (rest.trials > 0.0) {
      generator.stream_low = stream ^ k;
      const auto share = Distribution::Take(rest, chance(k));
      // The chance of no success is at least 1 less the mean. That settles most
      // of a wide row as inversion would, with no logarithm.
      const F64 sure = Fma(-rest.trials, share.chance, 1.0 - 0x1p-30);
      if (sure > 0.5 &&
          UniformOf(
              Draw(generator, Low(index), High(index), CountDraw(0)).first) <
              sure) {
        count = share.lean > 0.0 ? rest.trials : 0.0;
      } else {
        count = WholeSample<Distribution>(
            {PrepareBinomial(rest.trials, share.chance), share.lean}, generator,
            +kLayers, index, false);
      }
    }
    rest.trials = rest.trials - count;
    put(k, count);
  }
}
