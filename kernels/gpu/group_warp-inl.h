// A whole group, with barriers and local memory in the place of votes and
// shuffles. So it needs no extension, and can be of any width. Sync orders
// local memory, and global memory too if kOrdersGlobal is set.
template <uint32_t kLanes, bool kOrdersGlobal = false>
class GroupWarp {
 public:
  // `sums` has two entries, and `scratch`, which only Widest needs, 2 * kLanes.
  GAMMAD_METHOD explicit GroupWarp(GAMMAD_LOCAL uint32_t* sums,
                                   GAMMAD_LOCAL double* scratch = nullptr)
      : sums_(sums), scratch_(scratch) {
    if (Lane() < 2) sums[Lane()] = 0;
    LocalBarrier();
  }

  GAMMAD_METHOD static uint32_t Lane() { return ThreadIndex(); }
  GAMMAD_METHOD static void Sync() {
    if constexpr (kOrdersGlobal) {
      Barrier();
    } else {
      LocalBarrier();
    }
  }

  // Resetting the sum would take a second barrier, so it runs on. Between two
  // uses of a sum lies the other's barrier, by which every lane has read it.
  GAMMAD_METHOD Tally Sum(uint32_t own) {
    uint32_t before = 0;
    if (own != 0) before = AtomicAdd(sums_ + turn_, own) - seen_;
    LocalBarrier();
    const uint32_t sum = sums_[turn_];
    const Tally tally = {before, sum - seen_};
    turn_ ^= 1;
    seen_ = other_seen_;
    other_seen_ = sum;
    return tally;
  }

  GAMMAD_METHOD Bounds Widest(Bounds own) const {
    Put(own);
    LocalBarrier();
    if (Lane() < kGatherers) Put(WidestOf(Lane(), kLanes, kGatherers));
    LocalBarrier();
    if (Lane() == 0) own = WidestOf(0, kGatherers, 1);
    return own;
  }

 private:
  // The lanes that gather bounds for lane 0.
  static constexpr uint32_t kGatherers = 16;

  GAMMAD_METHOD void Put(Bounds bounds) const {
    scratch_[Lane()] = bounds.min;
    scratch_[kLanes + Lane()] = bounds.max;
  }

  GAMMAD_METHOD Bounds WidestOf(uint32_t begin, uint32_t end,
                                uint32_t step) const {
    Bounds all = {scratch_[begin], scratch_[kLanes + begin]};
    for (uint32_t i = begin + step; i < end; i += step) {
      const Bounds one = {scratch_[i], scratch_[kLanes + i]};
      all = {one.min < all.min ? one.min : all.min,
             one.max > all.max ? one.max : all.max};
    }
    return all;
  }

  GAMMAD_LOCAL uint32_t* const sums_;
  GAMMAD_LOCAL double* const scratch_;
  uint32_t turn_ = 0;
  uint32_t seen_ = 0;  // What sums_[turn_] was after its last use.
  uint32_t other_seen_ = 0;
};

// The local memory of a reduce kernel with such a warp. Stored samples need no
// layers.
template <typename G, uint32_t kLayerRoom>
struct GroupReduceSpace {
  uint64_t layers[kLayerRoom];
  BlockSpace<G> warps[1];
  double scratch[2 * G::kLanes];
  uint32_t sums[2];
};

template <typename G, uint32_t kLayerRoom>
GAMMAD_FN auto StartWarp(GAMMAD_LOCAL GroupReduceSpace<G, kLayerRoom>* space) {
  return GroupWarp<G::kLanes>(space->sums, space->scratch);
}
