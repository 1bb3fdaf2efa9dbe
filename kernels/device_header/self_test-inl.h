// Whether gamma's known answers come out right where this is called. It makes
// some thousands of samples, so call it from one thread of a kernel, in a file
// that has the flags of those that sample.
GAMMAD_METHOD bool SelfTest() {
  for (const auto& answer : internal::kAnswers) {
    const Sequence sequence(answer.seed, answer.stream);
    std::uint64_t digest = 0;
    for (std::uint64_t i = answer.offset; i < answer.offset + answer.count;
         ++i) {
      // Some faults show only where `log` is a constant.
      const double x = answer.log
                           ? sequence.LogGamma(i, answer.shape, answer.scale)
                           : sequence.Gamma(i, answer.shape, answer.scale);
      digest = (digest << 7 | digest >> 57) + internal::Bits(x);
    }
    if (digest != answer.digest) return false;
  }
  return true;
}
