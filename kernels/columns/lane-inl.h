// One lane of any step but kLookUp, kCount and kList. For scalar lanes only.

template <typename Memory>
GAMMAD_FN double InputOf(const ColumnStep& step, uint32_t k, Memory memory,
                         uint32_t lane) {
  return step.places[k] == kNoPlace ? step.numbers[k]
                                    : memory[step.places[k] + lane];
}

// For a whole number below 2^32.
GAMMAD_FN uint32_t PlaceAt(double x) { return Low(Bits(x + 0x1p52)); }

template <typename Memory>
GAMMAD_FN uint32_t ScenarioOf(const ColumnStep& step, Memory memory,
                              uint32_t lane) {
  return step.scenarios == kNoPlace ? lane
                                    : PlaceAt(memory[step.scenarios + lane]);
}

// False if the lane fails.
template <typename Memory>
GAMMAD_FN bool TakeStep(Op op, const ColumnStep& step, Memory memory,
                        uint32_t lane) {
  const double a = InputOf(step, 0, memory, lane);
  const double b = InputOf(step, 1, memory, lane);
  const double c = InputOf(step, 2, memory, lane);
  const double wait = InputOf(step, kWaitInput, memory, lane);
  Computed made = {0.0, true};
  if (op == Op::kStore) {
    if (wait == 0.0) memory[PlaceAt(c + a)] = b;
    return true;
  }
  if (op == Op::kLoad) {
    made.value = memory[PlaceAt(c + a)];
  } else if (op == Op::kNumber) {
    made.value = c + lane;
  } else if (op == Op::kIndexBits) {
    made.value = FromBits(Bits(b) + PlaceAt(a));
  } else {
    made = Compute(op, a, b, c, wait);
  }
  memory[step.out + lane] = made.value;
  return made.good || wait != 0.0;
}
