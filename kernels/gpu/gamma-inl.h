// Gamma's own sampler for sweep-inl.h, in place of plain-inl.h.

// What a copy of the main loop knows of its samples when it is compiled.
enum class Form {
  kAny,
  kPlain,    // They are not logs.
  kBoosted,  // And their shape is below 1,
  kMedium,   // or from 1 on, with d below kLargeD,
  kLarge,    // or larger.
};

template <Form kValue>
struct FormTag {
  static constexpr Form kForm = kValue;
};

// Calls use(the tag of the form that a job's plain samples have).
template <typename Source, typename Use>
GAMMAD_FN void WithForm(const Source& source, Use use) {
  if constexpr (Source::kVaries) {
    use(FormTag<Form::kPlain>());
  } else if (const Params params = source.At(0); params.boost != 0) {
    use(FormTag<Form::kBoosted>());
  } else if (params.d < kLargeD) {
    use(FormTag<Form::kMedium>());
  } else {
    use(FormTag<Form::kLarge>());
  }
}

// `Layers` points to kLayers, or to a copy of it.
template <typename Source, typename Layers, Form kForm = Form::kAny>
class GammaSampler {
 public:
  // As many as fit the registers.
  static constexpr uint32_t kBatch = kForm == Form::kPlain ? 2
                                     : kForm == Form::kBoosted
                                         ? (Source::kCramped ? 2 : 4)
                                         : 8;

  GAMMAD_METHOD GammaSampler(Source source, Layers layers)
      : source_(source), layers_(layers) {}

  GAMMAD_METHOD bool IsCommon() const { return source_.job.log == 0; }

  template <typename Use>
  GAMMAD_METHOD void Specialize(Use use) const {
    WithForm(source_, [&](auto tag) GAMMAD_INLINE {
      use(GammaSampler<Source, Layers, decltype(tag)::kForm>(source_, layers_));
    });
  }

  GAMMAD_METHOD Outcomes Start(uint64_t index) const {
    const Params even = source_.At(index);
    const Params odd = source_.At(index + kRowSize);
    const Words words = DrawsAt(index)(kFirstAttemptDraw);
    Words boost = {0, 0};
    if (Boosts(even) || Boosts(odd)) boost = DrawsAt(index)(kBoostDraw);
    return {StartOne(even, words.first, boost.first),
            StartOne(odd, words.second, boost.second)};
  }

  // Gives the candidate, for Finish. It draws the attempt's word again, which
  // costs less than to keep every word.
  GAMMAD_METHOD Outcome Retry(uint64_t index, uint32_t attempt) const {
    const bool odd = (index & kRowSize) != 0;
    const bool first = attempt == 0;
    const Words words = DrawsAt(first ? index & ~uint64_t{kRowSize} : index)(
        first ? kFirstAttemptDraw : AcceptanceDraw(attempt - 1));
    const Step step = RetryStep(source_.At(index), layers_,
                                first && !odd ? words.first : words.second,
                                attempt, DrawsAt(index));
    return {step.done, step.value_or_word};
  }

  GAMMAD_METHOD double Finish(uint64_t index, double candidate) const {
    const Params params = source_.At(index);
    Words boost = {0, 0};
    if (Boosts(params))
      boost = DrawsAt(index & ~uint64_t{kRowSize})(kBoostDraw);
    return Deliver(params, candidate,
                   (index & kRowSize) != 0 ? boost.second : boost.first);
  }

 private:
  static constexpr bool kVaries = kForm == Form::kAny || kForm == Form::kPlain;
  static constexpr Cube kCube = kVaries                 ? Cube::kEither
                                : kForm == Form::kLarge ? Cube::kBySum
                                                        : Cube::kByProduct;

  GAMMAD_METHOD OwnDraws DrawsAt(uint64_t index) const {
    return {source_.job.generator, Low(index), High(index)};
  }

  GAMMAD_METHOD static bool Boosts(const Params& params) {
    return kVaries ? params.boost > 0 : kForm == Form::kBoosted;
  }

  GAMMAD_METHOD F64 Deliver(const Params& params, F64 g, U64 boost_word) const {
    if (kForm == Form::kAny) return Output(params, !IsCommon(), g, boost_word);
    return Boosts(params) ? BoostedSample(params, g, LogUniform(boost_word))
                          : ScaledSample(params, g);
  }

  GAMMAD_METHOD Outcome StartOne(const Params& params, U64 word,
                                 U64 boost_word) const {
    const Normal normal = ProposeNormal(layers_, word);
    return {IsSqueezed(params, normal, word),
            Deliver(params, Candidate<kCube>(params.d, normal.x * params.c),
                    boost_word)};
  }

  const Source source_;
  const Layers layers_;
};

template <typename Source, typename Layers>
GAMMAD_FN GammaSampler<Source, Layers> SamplerFor(Source source,
                                                  Layers layers) {
  return {source, layers};
}
