// The kernel for samples that are rows.

GAMMAD_FN void StoreElement(const KernelJob& job, const InStreamArguments& in,
                            uint64_t place, double x) {
  WithDtype(job.dtype, [&](auto as) GAMMAD_INLINE {
    static_cast<GAMMAD_GLOBAL typename decltype(as)::Stored*>(in.out)[place] =
        as.Store(x);
  });
}

// For Dirichlet. A group takes a tile of components: as
// many whole rows as fit, or a piece of one. It needs three passes over a row,
// for the largest m, for the sum and for the shares. A row that does not fit
// one tile is made again in each pass, so the kernel needs no memory of the
// device's.

template <typename D>
class RowTiles {
 public:
  GAMMAD_METHOD RowTiles(const KernelJob& job, const InStreamArguments& in,
                         GAMMAD_LOCAL RowSpace* space)
      : job_(job),
        in_(in),
        space_(space),
        width_(job.width),
        lanes_(width_ > 64 ? D::kColumns : 1) {}

  // The whole group calls it.
  GAMMAD_METHOD void Run() {
    const uint32_t at_once = RowsInTile(width_);
    for (uint64_t first = GroupIndex() * at_once; first < job_.count;
         first += GroupCount() * at_once) {
      first_ = Low(first);
      rows_ = min(at_once, Low(job_.count - first));
      most_ = -kInfinity;
      sum_ = {0.0, 0.0};
      GAMMAD_NO_UNROLL
      for (uint32_t pass = 0; pass < 3; ++pass) {
        for (start_ = 0; start_ < width_; start_ += kRowTile) RunTile(pass);
        Publish(pass);
      }
    }
  }

 private:
  using Sum = typename D::Sum;

  GAMMAD_METHOD uint32_t RowOf(uint32_t position) const {
    return position * inverse_span_ >> 20;
  }
  // Each row has lanes_ threads that go over it in order.
  GAMMAD_METHOD uint32_t OwnRow() const {
    return lanes_ == 1 ? ThreadIndex() : ThreadIndex() / D::kColumns;
  }
  GAMMAD_METHOD uint32_t OwnLane() const {
    return ThreadIndex() & (lanes_ - 1);
  }
  GAMMAD_METHOD double Lag(uint32_t position) const {
    return space_->m[position] - space_->most[RowOf(position) * lanes_];
  }

  GAMMAD_METHOD void RunTile(uint32_t pass) {
    span_ = min(width_ - start_, kRowTile);
    inverse_span_ = (1U << 20) / span_ + 1;
    const uint32_t size = rows_ * span_;
    const bool wide = width_ > kRowTile;
    if (ThreadIndex() == 0) space_->opened = 0;
    Barrier();
    GAMMAD_NO_UNROLL
    for (uint32_t i = ThreadIndex(); i < (pass == 0 || wide ? size : 0);
         i += kRowThreads) {
      if (!Generate<true>(i)) space_->open[AtomicAdd(&space_->opened, 1)] = i;
    }
    Barrier();
    GAMMAD_NO_UNROLL
    for (uint32_t i = ThreadIndex(); i < space_->opened; i += kRowThreads)
      Generate<false>(space_->open[i]);
    Barrier();
    GAMMAD_NO_UNROLL
    for (uint32_t i = ThreadIndex();
         i < (pass == 1 || (pass == 2 && wide) ? size : 0); i += kRowThreads)
      space_->weights[i] = D::Weight(space_->g[i], Lag(i));
    Barrier();
    if (pass == 2) {
      GAMMAD_NO_UNROLL
      for (uint32_t i = ThreadIndex(); i < size; i += kRowThreads) Deliver(i);
    } else if (OwnRow() < rows_) {
      Accumulate(pass, OwnRow() * span_);
    }
    Barrier();
  }

  // A bad concentration gets an m that is above all others.
  template <bool kQuick>
  GAMMAD_METHOD bool Generate(uint32_t position) const {
    const uint32_t row = first_ + RowOf(position);
    const uint32_t k = start_ + position - RowOf(position) * span_;
    const LoadedOperands loaded = LoadOperands(job_, in_, row, k);
    Address at = AddressOf(job_, in_, row);
    at.generator.stream_low ^= k;
    OneSample<kQuick, decltype(+kLayers)> variates(
        at.generator, +kLayers, at.index & ~uint64_t{kRowSize},
        IsInOddRow(at.index));
    const GammaPart part =
        variates.Gamma(PrepareShape(loaded.values[0]), OnlyGamma());
    space_->g[position] = part.g;
    space_->m[position] = loaded.valid && at.valid() ? part.m() : kInfinity;
    return variates.done();
  }

  GAMMAD_METHOD void Accumulate(uint32_t pass, uint32_t row) {
    if (pass == 0) {
      for (uint32_t k = OwnLane(); k < span_; k += lanes_)
        most_ = Max(most_, space_->m[row + k]);
      return;
    }
    // A row's only thread takes its columns in turn.
    for (uint32_t c = OwnLane(); c < min(span_, D::kColumns); c += lanes_) {
      Sum column = sum_;
      if (lanes_ == 1) column = {0.0, 0.0};
      for (uint32_t k = c; k < span_; k += D::kColumns)
        column = D::Add(column, {space_->weights[row + k], 0.0});
      if (lanes_ == 1) column = D::Add(sum_, column);
      sum_ = column;
    }
  }

  // Leaves each row's result at the place of its first thread.
  GAMMAD_METHOD void Publish(uint32_t pass) const {
    const uint32_t own = ThreadIndex();
    if (pass == 0) space_->most[own] = most_;
    space_->top[own] = sum_.top;
    space_->rest[own] = sum_.rest;
    Barrier();
    if (lanes_ != 1 && OwnLane() == 0) {
      double most = -kInfinity;
      Sum total = {0.0, 0.0};
      for (uint32_t i = own; i < own + D::kColumns; ++i) {
        most = Max(most, space_->most[i]);
        total = D::Add(total, {space_->top[i], space_->rest[i]});
      }
      space_->most[own] = most;
      space_->top[own] = total.top;
      space_->rest[own] = total.rest;
    }
    Barrier();
  }

  GAMMAD_METHOD void Deliver(uint32_t position) const {
    const uint32_t row = first_ + RowOf(position);
    const uint32_t k = start_ + position - RowOf(position) * span_;
    const bool whole = job_.component == kWholeRows;
    if (!whole && k != job_.component) return;
    const uint64_t place = whole ? uint64_t{row} * width_ + k : row;
    const uint32_t at = RowOf(position) * lanes_;
    if (!(Abs(space_->most[at]) < kInfinity)) {
      Mark(in_.out, place, job_.dtype);
      if (in_.first_bad != nullptr) AtomicMax(in_.first_bad, ~row);
      return;
    }
    const double x =
        D::Share(space_->g[position], Lag(position), space_->weights[position],
                 {space_->top[at], space_->rest[at]}, job_.log != 0);
    StoreElement(job_, in_, place, x);
  }

  const KernelJob& job_;
  const InStreamArguments& in_;
  GAMMAD_LOCAL RowSpace* const space_;
  const uint32_t width_;
  const uint32_t lanes_;
  // The tile has components start_ to start_ + span_ - 1 of rows_ rows.
  uint32_t first_ = 0;
  uint32_t rows_ = 0;
  uint32_t start_ = 0;
  uint32_t span_ = 0;
  uint32_t inverse_span_ = 0;
  double most_ = 0;
  Sum sum_ = {0.0, 0.0};
};

// For counts, each of which depends on those before it. A thread takes a row.
template <typename D>
GAMMAD_FN void FillCountRow(const KernelJob& job, const InStreamArguments& in,
                            uint32_t row) {
  const Address at = AddressOf(job, in, row);
  const LoadedOperands first = LoadOperands(job, in, row);
  const auto chance = [&](uint32_t k) GAMMAD_INLINE {
    if (StrideOf(job, 0) == 0) return job.scalars[0];
    return ElementAt(
        in.arrays[0] + first.place + in.layout.component_stride * k,
        in.layout.operands[0].dtype);
  };
  typename D::Rest rest = D::Start(first.values[1]);
  bool valid = first.valid && at.valid();
  GAMMAD_NO_UNROLL
  for (uint32_t k = 0; k < job.width; ++k) {
    // The sum tells of a NaN or an infinity.
    valid = valid && !(chance(k) < 0.0);
    D::Add(rest, chance(k));
  }
  const uint64_t start = uint64_t{row} * ValuesOf(job);
  if (!valid || !D::AddsUpToOne(rest.sum)) {
    for (uint32_t k = 0; k < ValuesOf(job); ++k)
      Mark(in.out, start + k, job.dtype);
    if (in.first_bad != nullptr) AtomicMax(in.first_bad, ~row);
    return;
  }
  const bool whole = job.component == kWholeRows;
  WholeCounts<D>(rest, chance, whole ? job.width : job.component + 1,
                 at.generator, at.index,
                 [&](uint32_t k, double count) GAMMAD_INLINE {
                   if (whole || k == job.component)
                     StoreElement(job, in, start + (whole ? k : 0), count);
                 });
}

template <typename D>
GAMMAD_FN void RowsFill(KernelJob job, const InStreamArguments& in,
                        GAMMAD_LOCAL RowSpace* space) {
  const uint32_t own = GroupIndex() * kRowThreads + ThreadIndex();
  const uint32_t stride = GroupCount() * kRowThreads;
  if (!Place(job, in)) {
    for (uint64_t i = own; i < job.count * ValuesOf(job); i += stride)
      Mark(in.out, i, job.dtype);
    if (in.first_bad != nullptr) AtomicMax(in.first_bad, ~0U);
  } else if constexpr (D::kCounts) {
    for (uint32_t row = own; row < Low(job.count); row += stride)
      FillCountRow<D>(job, in, row);
  } else {
    RowTiles<D>(job, in, space).Run();
  }
}
