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

template <typename D>
void TrySeeded(const KernelJob& job, const SeededSamples& samples,
               const Arrays& blocks, double* values) {
  ForEachVector<D>(
      job, 0, samples.count, blocks,
      [&](const auto& params, uint32_t i) GAMMAD_INLINE {
        auto keys =
            keyed::PhiloxKeys::Of(Load(samples.seeds + i), samples.stream);
        if constexpr (D::kFamily != 0) {
          const auto own = keyed::Draw(keys, D::kFamily, 0U, kFamilyDraw);
          keys = keyed::PhiloxKeys::Of(own.first, own.second);
        }
        FirstTries variates = {keys, Load(samples.indices + i), true};
        const F64 x = D::Sample(params, variates, job.log != 0);
        Store(
            Select(variates.done, x, std::numeric_limits<double>::quiet_NaN()),
            values + i);
      });
}
