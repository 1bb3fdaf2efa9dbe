// The fills that run on a caller's own stream. Their operands, seed and offset
// may lie in device memory, where the host has not seen them. So the kernel
// checks them, and marks the samples of those that are bad.

struct InStreamArguments {
  const ArrayLayout& layout;
  GAMMAD_GLOBAL const uint8_t* arrays[kMostOperands];
  // Each of these three may be null.
  GAMMAD_GLOBAL const uint64_t* seed;
  GAMMAD_GLOBAL const uint64_t* offset;
  // Is raised to ~i for each bad element i.
  GAMMAD_GLOBAL uint32_t* first_bad;
  GAMMAD_GLOBAL void* out;
};

struct LoadedOperands {
  GAMMAD_METHOD Chosen::Params Prepare(const KernelJob& job) const {
    return Chosen::Prepare([&](uint32_t k) GAMMAD_INLINE { return values[k]; },
                           DeliveryOf(job));
  }

  int64_t place;  // Of the first operand's element, in bytes.
  double values[Chosen::kOperands];  // In their ranges, even where `valid` is
                                     // false.
  bool valid;
};

// Leaves in `element` its place along the slower axes.
GAMMAD_FN uint32_t CoordinateOn(Axis axis, uint32_t& element) {
  const uint32_t outer =
      (High(MulWide(element, axis.multiplier)) + element) >> axis.shift;
  const uint32_t coordinate = element - outer * axis.extent;
  element = outer;
  return coordinate;
}

GAMMAD_FN LoadedOperands LoadOperands(const KernelJob& job,
                                      const InStreamArguments& in,
                                      uint32_t element,
                                      uint32_t component = 0) {
  int64_t places[Chosen::kOperands] = {in.layout.component_stride * component};
  GAMMAD_UNROLL
  for (uint32_t i = 0; i < kMostAxes; ++i) {
    if (i != 0 && i >= in.layout.rank) continue;
    const uint32_t coordinate = CoordinateOn(in.layout.axes[i], element);
    GAMMAD_UNROLL
    for (uint32_t k = 0; k < Chosen::kOperands; ++k)
      places[k] += in.layout.operands[k].strides[i] * coordinate;
  }
  LoadedOperands loaded;
  loaded.valid = true;
  loaded.place = places[0];
  GAMMAD_UNROLL
  for (uint32_t k = 0; k < Chosen::kOperands; ++k) {
    loaded.values[k] = job.scalars[k];
    if (StrideOf(job, k) == 0) continue;
    const OperandLayout& operand = in.layout.operands[k];
    const double x = ElementAt(in.arrays[k] + places[k], operand.dtype);
    if (And(x >= operand.lowest, x <= operand.highest)) {
      loaded.values[k] = operand.reciprocal != 0 ? 1 / x : x;
    } else {
      loaded.valid = false;
    }
  }
  loaded.valid = And(
      loaded.valid,
      Chosen::Allows([&](uint32_t k) GAMMAD_INLINE { return loaded.values[k]; },
                     DeliveryOf(job)));
  return loaded;
}

GAMMAD_FN void MarkBad(const KernelJob& job, const InStreamArguments& in,
                       uint32_t element) {
  Mark(in.out, element, job.dtype);
  if (in.first_bad != nullptr) AtomicMax(in.first_bad, ~element);
}

GAMMAD_FN void MarkAllBad(const KernelJob& job, const InStreamArguments& in) {
  for (uint32_t i = GroupIndex() * ThreadCount() + ThreadIndex();
       i < Low(job.count); i += GroupCount() * ThreadCount())
    MarkBad(job, in, i);
}

// The seed and the stream of the family's sequence, for a seed in device
// memory.
GAMMAD_FN Words SequenceAt(const InStreamArguments& in, uint32_t place) {
  const Words given = {in.seed[place], in.layout.stream};
  if constexpr (Chosen::kFamily == 0) return given;
  return FamilyWords(KeysOf(given.first, given.second), Chosen::kFamily);
}

// A job's own keys are the family's already.
GAMMAD_FN Words SequenceOf(const KernelJob& job) {
  const uint32_t* const first = job.generator.keys[0];
  return {Join(first[1], first[0]),
          Join(job.generator.stream_high, job.generator.stream_low)};
}

// Gives the job its seed and offset. False if its indices are then past their
// limit.
GAMMAD_FN bool Place(KernelJob& job, const InStreamArguments& in) {
  const Words start = in.seed != nullptr ? SequenceAt(in, 0) : SequenceOf(job);
  job.generator = KeysOf(start.first, start.second);
  const uint64_t skipped =
      in.offset != nullptr && in.layout.places.listed == 0 ? *in.offset : 0;
  if (in.layout.rank == 0 ||
      skipped > (uint64_t{1} << 56) - job.offset - job.count)
    return false;
  job.offset += skipped;
  return true;
}

// Which sample an element is.
struct Address {
  GAMMAD_METHOD bool valid() const { return index >> 56 == 0; }

  PhiloxKeys generator;
  uint64_t index;
};

// For a job that has been placed. If it has a list, its offset is 0.
GAMMAD_FN Address AddressOf(const KernelJob& job, const InStreamArguments& in,
                            uint32_t element) {
  const Places& places = in.layout.places;
  Words start = SequenceOf(job);
  uint64_t index = places.listed != 0 ? in.offset[element] : element;
  if (places.rank != 0) {
    uint32_t seed = 0;
    index = 0;
    // Unrolled, it would keep every axis in scalar registers.
    GAMMAD_NO_UNROLL
    for (uint32_t i = 0; i < places.rank; ++i) {
      const uint32_t coordinate = CoordinateOn(places.axes[i].axis, element);
      index += coordinate * places.axes[i].index_step;
      seed += coordinate * places.axes[i].seed_step;
    }
    if (seed != 0 && in.seed != nullptr) start = SequenceAt(in, seed);
  }
  return {KeysOf(start.first, start.second), job.offset + index};
}

// Each sample has operands of its own.
struct StridedParams {
  static constexpr bool kVaries = true;
  static constexpr bool kCramped = false;

  // An index outside the job gets its last element.
  GAMMAD_METHOD LoadedOperands Load(uint64_t index) const {
    const uint32_t element = Low(index) - Low(job.offset);
    const uint32_t last = Low(job.count) - 1;
    return LoadOperands(job, in, element < last ? element : last);
  }

  GAMMAD_METHOD Chosen::Params At(uint64_t index) const {
    return Load(index).Prepare(job);
  }

  const KernelJob& job;
  const InStreamArguments& in;
};

// A sink. The compiler merges its loads with the sampler's.
template <typename G>
struct StoreOrMark {
  template <typename Use>
  GAMMAD_METHOD void Specialize(Use use) const {
    use(*this);
  }

  template <uint32_t kCount>
  GAMMAD_METHOD void Put(const Batch<kCount>& batch) const {
    bool valid[kCount];
    GAMMAD_UNROLL
    for (uint32_t k = 0; k < kCount; ++k)
      valid[k] = source.Load(batch.index + StepTo<G>(k)).valid;
    Store<G>{source.job, source.in.out}.Specialize(
        [&](auto sink) GAMMAD_INLINE { sink.Put(batch); });
    GAMMAD_UNROLL
    for (uint32_t k = 0; k < kCount; ++k) {
      if (valid[k]) continue;
      MarkBad(source.job, source.in,
              Low(batch.index - source.job.offset) + StepTo<G>(k));
    }
  }

  StridedParams source;
};

// Raises samples to the job's floor on their way to another sink.
template <typename Sink>
struct Floored {
  template <typename Use>
  GAMMAD_METHOD void Specialize(Use use) const {
    sink.Specialize([&](auto inner) GAMMAD_INLINE { use(Before(inner)); });
  }

  template <typename Inner>
  GAMMAD_METHOD Floored<Inner> Before(Inner inner) const {
    return {floor, inner};
  }

  template <uint32_t kCount>
  GAMMAD_METHOD void Put(Batch<kCount> batch) const {
    GAMMAD_UNROLL
    for (uint32_t k = 0; k < kCount; ++k) {
      if (Chosen::kTakesFloor) batch.values[k] = Max(batch.values[k], floor);
    }
    sink.Put(batch);
  }

  double floor;
  Sink sink;
};

// The parameters of these kernels, and of the one for rows.
#define GAMMAD_IN_STREAM_PARAMETERS                                           \
  GAMMAD_BY_VALUE KernelJob asked, GAMMAD_BY_VALUE ArrayLayout layout,        \
      Input<uint8_t> a, Input<uint8_t> b, Input<uint8_t> c, Input<uint8_t> d, \
      Input<uint64_t> seed, Input<uint64_t> offset,                           \
      GAMMAD_GLOBAL uint32_t *first_bad, RawOutput out
