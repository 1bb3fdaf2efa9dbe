// One sample by itself, on one lane.

GAMMAD_FN uint64_t OwnWord(const PhiloxKeys& keys, uint64_t index,
                           uint32_t draw) {
  const Words words = Draw(keys, Low(index) & ~kRowSize, High(index), draw);
  return (index & kRowSize) == 0 ? words.first : words.second;
}

double SampleAt(const PhiloxKeys& keys, uint64_t index, const Law& law) {
  const uint64_t word = OwnWord(keys, index, kFirstAttemptDraw);
  const Params params = PrepareParams(
      law.shape, law.is_rate ? 1 / law.scale_or_rate : law.scale_or_rate);
  Step step = FirstStep(params, kLayers, word);
  for (uint32_t attempt = 0; !step.done; ++attempt) {
    step = RetryStep(params, kLayers, Bits(step.value_or_word), attempt,
                     OwnDraws{keys, Low(index), High(index)});
  }
  if (params.boost == 0) return Output(params, law.log, step.value_or_word);
  return Output(params, law.log, step.value_or_word,
                OwnWord(keys, index, kBoostDraw));
}
