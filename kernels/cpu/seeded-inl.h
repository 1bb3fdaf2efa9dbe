// Samples that each have a seed of their own, as under JAX's vmap.

// Philox with a key for each lane.
namespace keyed {

struct PhiloxKeys {
  struct Schedule {
    GAMMAD_METHOD std::array<U32, 2> operator[](int round) const {
      constexpr auto kSteps = KeysOf(0, 0);
      return {low + U32(kSteps.keys[round][0]),
              high + U32(kSteps.keys[round][1])};
    }

    U32 low;
    U32 high;
  };

  GAMMAD_METHOD static PhiloxKeys Of(U64 seed, U64 stream) {
    return {{Low(seed), High(seed)}, Low(stream), High(stream)};
  }

  Schedule keys;
  U32 stream_low;
  U32 stream_high;
};

#include "kernels/arithmetic/philox-inl.h"

}  // namespace keyed

// Each part takes only its first step, and `done` says where those were enough.
struct FirstTries {
  GAMMAD_METHOD F64 Unit(Word word) const { return UniformOf(WordAt(word)); }

  GAMMAD_METHOD F64 Normal(Word word) {
    const auto normal = ProposeNormal(kLayers, WordAt(word));
    done = And(done, normal.accepted);
    return normal.x;
  }

  GAMMAD_METHOD GammaPart Gamma(const GammaShape& shape, GammaWords words) {
    const Step step = FirstStep(shape, kLayers, WordAt(words.first));
    done = And(done, step.done);
    GammaPart part = {Select(step.done, step.value_or_word, 1.0), 0.0,
                      shape.boost};
    if (Any(shape.boost > 0.0)) part.log_u = Log(Unit(words.boost));
    return part;
  }

  GAMMAD_METHOD U64 WordAt(Word word) const {
    const bool shared = word >= kSharedWord;
    const U64 at = shared ? index & ~uint64_t{kRowSize} : index;
    const keyed::Words words = keyed::Draw(
        keys, Low(at), High(at), shared ? word - kSharedWord : word / 2);
    const Mask second =
        shared ? FromBits((index & kRowSize) << 52) > 0.0 : Mask(word % 2 == 1);
    return Bits(Select(second, FromBits(words.second), FromBits(words.first)));
  }

  keyed::PhiloxKeys keys;
  U64 index;
  Mask done;
};

// Those of the family's sequences, for the vector of samples from i on.
template <typename D>
GAMMAD_FN keyed::PhiloxKeys KeysAt(const SeededSamples& samples, uint32_t i) {
  const auto keys =
      keyed::PhiloxKeys::Of(Load(samples.seeds + i), samples.stream);
  if constexpr (D::kFamily == 0) return keys;
  const auto own = keyed::Draw(keys, D::kFamily, 0U, kFamilyDraw);
  return keyed::PhiloxKeys::Of(own.first, own.second);
}

template <typename D>
void TrySeeded(const KernelJob& job, const SeededSamples& samples,
               const Arrays& blocks, double* values) {
  ForEachVector<D>(job, 0, samples.count, blocks,
                   [&](const auto& params, uint32_t i) GAMMAD_INLINE {
                     FirstTries variates = {KeysAt<D>(samples, i),
                                            Load(samples.indices + i), true};
                     const F64 x = D::Sample(params, variates, job.log != 0);
                     Store(Select(variates.done, x,
                                  std::numeric_limits<double>::quiet_NaN()),
                           values + i);
                   });
}

// Retries component k in each lane whose first step was not enough.
HWY_NOINLINE HWY_MAYBE_UNUSED F64
FinishComponents(const keyed::PhiloxKeys& keys, const uint64_t* indices,
                 uint32_t k, F64 d, Step first) {
  double values[kLanes];
  double ds[kLanes];
  double seeds[kLanes];
  double streams[kLanes];
  Store(first.value_or_word, values);
  Store(d, ds);
  Store(FromBits(Join(keys.keys.high, keys.keys.low)), seeds);
  Store(FromBits(Join(keys.stream_high, keys.stream_low)), streams);
  for (uint64_t open = MaskBits(Not(first.done)); open != 0; open &= open - 1) {
    const int lane = std::countr_zero(open);
    const PhiloxKeys own =
        KeysOf(one::Bits(seeds[lane]), one::Bits(streams[lane]) ^ k);
    const one::OwnDraws draws = {own, one::Low(indices[lane]),
                                 one::High(indices[lane])};
    const one::GammaShape shape = {ds[lane], one::SpreadOf(ds[lane]), 0};
    one::Step step = {false, values[lane]};
    for (uint32_t attempt = 0; !step.done; ++attempt)
      step = one::RetryStep(shape, +kLayers, one::Bits(step.value_or_word),
                            attempt, draws);
    values[lane] = step.value_or_word;
  }
  return Load(values);
}

template <typename D>
void MakeSeededRows(const KernelJob& job, const SeededSamples& samples,
                    const Arrays& arrays, RowSink sink) {
  RowMaker<D>(job, job.arrays != 0 ? arrays[0] : nullptr, sink)
      .RunWith(samples.count, [&](uint32_t r) GAMMAD_INLINE {
        return [keys = KeysAt<D>(samples, r), indices = samples.indices + r](
                   uint32_t k, F64 alpha) GAMMAD_INLINE {
          const U64 index = Load(indices);
          const keyed::Words words =
              keyed::DrawInStream(keys, Xor3(keys.stream_low, k, 0U),
                                  Low(index), High(index), kFirstAttemptDraw);
          const GammaShape shape = PrepareShape(alpha);
          const Step step = FirstStep(shape, kLayers, words.first);
          return GammaPart{All(step.done) ? step.value_or_word
                                          : FinishComponents(keys, indices, k,
                                                             shape.d, step),
                           LogUniform(words.second), shape.boost};
        };
      });
}
