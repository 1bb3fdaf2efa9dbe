// Sorts a block's operands so that the lanes of a vector want the same formula.
//
// A vector computes each formula that any of its lanes needs, and loops until
// the slowest is done. A lane's result does not depend on the others, so the
// order changes no bit.

// Fewer values than this would still share their vectors with other regions.
constexpr uint32_t kFewestToSort = 8 * kLanes;

// One lane has nothing to share.
template <typename D>
concept HasRegions = kLanes > 1 && requires { D::Region; };

// Whether most vectors hold several regions.
GAMMAD_FN bool IsMixed(const double* regions, uint32_t size) {
  uint32_t mixed = 0;
  for (uint32_t i = 0; i < size; i += kLanes)
    mixed += All(Load(regions + i) == regions[i]) ? 0 : kLanes;
  return mixed > size / 2;
}

class ByRegion {
 public:
  // It makes a pass for each region that occurs. A counting sort takes twice as
  // long, since each count waits for the store of the one before.
  HWY_NOINLINE ByRegion(const double* regions, uint32_t size) : size_(size) {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::CappedTag<uint8_t, 16> bytes;
    const hn::CappedTag<uint16_t, 8> places;
    alignas(16) uint8_t keys[kBlockSize + 16];
    uint32_t present = 0;
    for (uint32_t i = 0; i < size; i += kLanes) {
      for (uint32_t lane = 0; lane < kLanes; ++lane) {
        const int region = static_cast<int>(regions[size_t{i} + lane]);
        keys[size_t{i} + lane] = region;
        present |= 1U << region;
      }
    }
    std::fill_n(keys + size, 16, kRegions);
    for (uint16_t* to = positions_; present != 0; present &= present - 1) {
      const auto region = hn::Set(bytes, std::countr_zero(present));
      auto first = hn::Zero(places);
      for (uint32_t i = 0; i < size; i += 16) {
        uint8_t bits[8] = {};
        hn::StoreMaskBits(bytes, hn::Eq(hn::Load(bytes, keys + i), region),
                          bits);
        for (const uint8_t eight : {bits[0], bits[1]}) {
          hn::StoreU(hn::Add(hn::LoadU(places, kSetBits[eight].data()), first),
                     places, to);
          to += std::popcount(eight);
          first = hn::Add(first, hn::Set(places, 8));
        }
      }
    }
  }

  HWY_NOINLINE void Sort(const double* values, double* sorted) const {
    for (uint32_t i = 0; i < size_; ++i) sorted[i] = values[positions_[i]];
  }

  HWY_NOINLINE void PutBack(const double* sorted, double* values) const {
    for (uint32_t i = 0; i < size_; ++i) values[positions_[i]] = sorted[i];
  }

 private:
  // For each byte, the numbers of its set bits.
  static constexpr auto kSetBits = [] {
    std::array<std::array<uint16_t, 8>, 256> rows = {};
    for (uint32_t byte = 0; byte < rows.size(); ++byte) {
      for (uint32_t rest = byte, k = 0; rest != 0; rest &= rest - 1)
        rows[byte][k++] = std::countr_zero(rest);
    }
    return rows;
  }();

  const uint32_t size_;
  uint16_t positions_[kBlockSize + 8];
};
