// What a distribution is written against. ../distributions/README.md explains
// it.

// The random words that a part may start from. The first four are a sample's
// own, from its draws 0 and 1. The last two are its words of the same draws
// where two rows share them.
enum Word : uint32_t {
  kFirstWord,
  kSecondWord,
  kThirdWord,
  kFourthWord,
  kSharedWord,
  kSharedBoostWord,
};

// Where a gamma part gets its randomness. Its retries use the draws of `part`.
struct GammaWords {
  uint32_t part;
  Word first;
  Word boost;
};

GAMMAD_FN GammaWords GammasOwnWords() {
  return {0, kSharedWord, kSharedBoostWord};
}
// For a sample's only gamma, and for each of two parts.
GAMMAD_FN GammaWords OnlyGamma() { return {0, kFirstWord, kSecondWord}; }
GAMMAD_FN GammaWords FirstOfTwo() { return {0, kFirstWord, kThirdWord}; }
GAMMAD_FN GammaWords SecondOfTwo() { return {1, kSecondWord, kFourthWord}; }

// A gamma variate of a tiny shape can be far below the smallest f64. So this
// stands for g exp(m 2^64).
struct GammaPart {
  GAMMAD_METHOD Parts parts() const { return Split(g, 0.5); }
  GAMMAD_METHOD F64 m() const {
    return Select(boost > 0.0, log_u * boost, 0.0);
  }

  F64 g;
  F64 log_u;  // Anything, where there is no boost.
  F64 boost;
};

// What is asked of a sample, beside its parameters.
struct Delivery {
  Dtype dtype;
  bool log;
};

// Tells the loops how to run a distribution.
enum class Effort {
  kLight,  // It is one part, made of shared words.
  kUsual,
  kHeavy,  // It is long, has no retries, and takes no word but the first.
  kRows,   // A sample is a row.
};

// kFamilyNumber chooses a random sequence of the distribution's own. With 0 it
// uses the request's, as gamma does.
template <uint32_t kFamilyNumber, uint32_t kOperandCount,
          Effort kItsEffort = Effort::kUsual>
struct Traits {
  static constexpr uint32_t kFamily = kFamilyNumber;
  static constexpr uint32_t kOperands = kOperandCount;
  static constexpr Effort kEffort = kItsEffort;
  static constexpr bool kCounts = false;
  static constexpr bool kTakesFloor = false;

  template <typename Operand>
  GAMMAD_METHOD static Mask Allows(Operand, Delivery) {
    return true;
  }
};

// A function may have a Region(params, log): a whole number below this that is
// alike for arguments that take the same formula. It only affects speed.
constexpr uint32_t kRegions = 32;

// The greatest Poisson mean whose variates all fit an int64.
constexpr double kMostInt64Mean = 9.2e18;
