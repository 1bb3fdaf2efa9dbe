// Sorts a block's operands so that the lanes of a vector want the same formula.
//
// A vector computes each formula that any of its lanes needs, and loops until
// the slowest is done. A lane's result does not depend on the others, so the
// order changes no bit.

// Fewer values than this would still share their vectors with other regions.
constexpr uint32_t kFewestToSort = 8 * kLanes;

template <typename D>
constexpr bool kHasRegions =
    requires(typename D::Params params) { D::Region(params, false); };

// Whether most vectors hold several regions.
GAMMAD_FN bool IsMixed(const double* regions, uint32_t size) {
  uint32_t mixed = 0;
  for (uint32_t i = 0; i < size; i += kLanes)
    mixed += All(Load(regions + i) == regions[i]) ? 0 : kLanes;
  return mixed > size / 2;
}

class ByRegion {
 public:
  HWY_NOINLINE ByRegion(const double* regions, uint32_t size) : size_(size) {
    uint32_t starts[kRegions] = {};
    uint16_t ranks[kBlockSize];
    for (uint32_t i = 0; i < size; ++i)
      ranks[i] = starts[static_cast<int>(regions[i])]++;
    std::exclusive_scan(starts, starts + kRegions, starts, 0U);
    for (uint32_t i = 0; i < size; ++i)
      positions_[starts[static_cast<int>(regions[i])] + ranks[i]] = i;
  }

  HWY_NOINLINE void Sort(const double* values, double* sorted) const {
    for (uint32_t i = 0; i < size_; ++i) sorted[i] = values[positions_[i]];
  }

  HWY_NOINLINE void PutBack(const double* sorted, double* values) const {
    for (uint32_t i = 0; i < size_; ++i) values[positions_[i]] = sorted[i];
  }

 private:
  const uint32_t size_;
  uint16_t positions_[kBlockSize];
};
