// Inversion at one small mean, where the sums of the probabilities are the same
// for all. Every vector is held against as many as settle nearly all vectors,
// so that no branch depends on the samples. The upper 32 bits of a uniform
// decide, unless they are those of a sum too.
class CountSteps {
 public:
  template <typename OneLaw>
  GAMMAD_METHOD explicit CountSteps(const OneLaw& p) {
    double sum = p.b;
    for (double term = p.b; size_ < kMost && sum < 1 - 1.0 / (256 * kLanes);) {
      term = term * one::NextRatio(p, size_);
      sums_[size_++] = TopOf(std::exchange(sum, sum + term));
    }
    last_ = TopOf(sum);
    std::fill(sums_ + size_, sums_ + std::max(size_, kFew), last_);
  }

  // Makes the counts from position i on, and stops at the first vector that it
  // cannot settle. Returns where it stopped.
  GAMMAD_METHOD uint32_t Count(const uint32_t* tops, uint32_t i, uint32_t end,
                               double* counts) const {
    return size_ <= kFew ? CountBy<true>(tops, i, end, counts)
                         : CountBy<false>(tops, i, end, counts);
  }

 private:
  using Ints [[gnu::vector_size(4 * kLanes)]] = int32_t;

  static constexpr uint32_t kFew = 2;  // As for rare events.
  static constexpr uint32_t kMost = 32;
  // With this bit flipped, a signed comparison has the unsigned order.
  static constexpr int32_t kSign = std::numeric_limits<int32_t>::min();

  GAMMAD_METHOD static int32_t TopOf(double sum) {
    const auto top = static_cast<uint32_t>(std::min(sum * 0x1p32, 0x1p32 - 1));
    return static_cast<int32_t>(top) ^ kSign;
  }

  template <bool kHasFew>
  HWY_NOINLINE uint32_t CountBy(const uint32_t* tops, size_t i, size_t end,
                                double* HWY_RESTRICT counts) const {
    for (; i < end; i += kLanes) {
      Ints u;
      std::memcpy(&u, tops + i, sizeof(u));
      u ^= kSign;
      Ints k = {};
      Ints doubtful = u >= last_;
      for (uint32_t j = 0; j < (kHasFew ? kFew : size_); ++j) {
        k -= u > sums_[j];
        doubtful |= u == sums_[j];
      }
      const F64 count = FromInt32s(k | doubtful);
      Store(count, counts + i);
      if (HWY_UNLIKELY(Any(count < 0.0))) break;
    }
    return i;
  }

  int32_t sums_[kMost];
  uint32_t size_ = 0;
  int32_t last_;
};
