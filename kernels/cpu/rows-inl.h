// Makes Dirichlet's rows, a tile of components at a time. Narrow rows lie
// across the lanes, one in each. A wider row has the lanes to itself.

// The draws of a tile, whose positions are of any rows and components.
struct TileDraws {
  GAMMAD_METHOD Words operator()(U64 positions, uint32_t draw) const {
    const U64 index = Bits(Lookup(indices, positions));
    return DrawInStream(generator, Low(Bits(Lookup(streams, positions))),
                        Low(index), High(index), draw);
  }

  GAMMAD_METHOD one::Words ForOne(uint64_t position, uint32_t draw) const {
    const uint64_t index = one::Bits(indices[position]);
    return one::DrawInStream(generator, one::Low(one::Bits(streams[position])),
                             one::Low(index), one::High(index), draw);
  }

  HWY_NOINLINE void ForList(const List& list, uint32_t draw, double* firsts,
                            double* seconds) const {
    DrawEach(
        generator, 0, list.size, draw,
        [&](uint32_t i)
            GAMMAD_INLINE { return Bits(GatherAt(indices, list, i)); },
        [&](uint32_t i)
            GAMMAD_INLINE { return Bits(GatherAt(streams, list, i)); },
        firsts, seconds);
  }

  // Stores both words of each position's first draw.
  HWY_NOINLINE void StoreFirst(uint32_t size, double* firsts,
                               double* seconds) const {
    DrawEach(
        generator, 0, size, kFirstAttemptDraw,
        [from = indices](uint32_t i) GAMMAD_INLINE { return BitsAt(from + i); },
        [from = streams](uint32_t i) GAMMAD_INLINE { return BitsAt(from + i); },
        firsts, seconds);
  }

  const PhiloxKeys& generator;
  const double* indices;
  const double* streams;
};

template <typename D>
class RowMaker {
 public:
  GAMMAD_METHOD RowMaker(const KernelJob& job, const double* alphas,
                         RowSink sink)
      : job_(job),
        width_(job.width),
        sink_(sink),
        alphas_(job.shared_row != 0
                    ? std::bit_cast<const double*>(job.shared_row)
                    : alphas),
        row_stride_(job.shared_row == 0 && job.arrays != 0 ? width_ : 0) {}

  void Run() {
    const uint64_t padded = (uint64_t{width_} + 15) / 16 * 16;
    // A lone row would leave all other lanes idle.
    if (width_ <= kBlockSize / 16 && job_.count > 1) return RunNarrow();
    const uint64_t at_once = std::max<uint64_t>(kBlockSize / padded, 1);
    std::vector<double> own(padded > kBlockSize ? 2 * padded : 0);
    double* const g = own.empty() ? space_.words[1].at : own.data();
    double* const m = own.empty() ? space_.words[2].at : g + padded;
    for (uint64_t first = 0; first < job_.count; first += at_once) {
      const uint64_t rows = std::min(at_once, job_.count - first);
      const bool prepare =
          first == 0 || row_stride_ != 0 || padded > kBlockSize;
      for (uint64_t done = 0; done < rows * padded; done += kBlockSize) {
        const auto size = static_cast<uint32_t>(
            std::min<uint64_t>(rows * padded - done, kBlockSize));
        for (uint32_t i = 0; i < size; i += kLanes) {
          const uint64_t row = first + (done + i) / padded;
          const auto k = static_cast<uint32_t>((done + i) % padded);
          Store(FromBits(IndexOf(job_, row)), indices() + i);
          for (uint32_t lane = 0; prepare && lane < kLanes; ++lane) {
            streams()[i + lane] = std::bit_cast<double>(
                uint64_t{job_.generator.stream_low ^ (k + lane)});
            concentrations()[i + lane] =
                k + lane < width_ ? AlphaAt(row, k + lane) : kIdleShape;
          }
        }
        Generate(size, prepare, &g[done], &m[done]);
        if (!boosts_) std::fill_n(&m[done], size, 0.0);
      }
      for (uint64_t row = 0; row < rows; ++row)
        FinishWide(&g[row * padded], &m[row * padded], padded);
    }
  }

  // For one tile of narrow rows. start(r) gives a function, which makes the
  // part of component k in the vector of rows from r on: part(k,
  // concentrations).
  template <typename Start>
  GAMMAD_METHOD void RunWith(uint32_t count, Start start) {
    const uint32_t rows = WholeVectors(count);
    double* const g = space_.words[0].at;
    double* const m = space_.words[1].at;
    double* const shares = space_.words[2].at;
    for (uint32_t r = 0; r < count; ++r) {
      for (uint32_t k = 0; k < width_; ++k) g[k * rows + r] = AlphaAt(r, k);
    }
    for (uint32_t k = 0; k < width_; ++k)
      std::fill(g + k * rows + count, g + (k + 1) * rows, kIdleShape);
    for (uint32_t r = 0; r < rows; r += kLanes) {
      const auto make = start(r);
      for (uint32_t k = 0; k < width_; ++k) {
        const GammaPart part = make(k, Load(g + k * rows + r));
        Store(part.g, g + k * rows + r);
        Store(part.m(), m + k * rows + r);
      }
      FinishNarrow<true>(g + r, m + r, rows, shares + r);
    }
    Transpose(shares, rows, count, g);
    sink_(g, count * width_);
  }

 private:
  // For lanes beyond a row. It seldom needs a retry.
  static constexpr double kIdleShape = 200;

  using Sum = typename D::Sum;
  using OneSum = typename one::DirichletDistribution::Sum;

  GAMMAD_METHOD double* indices() const { return space_.inputs[2].at; }
  GAMMAD_METHOD double* streams() const { return space_.inputs[3].at; }
  GAMMAD_METHOD double* concentrations() const { return space_.counts.at; }

  GAMMAD_METHOD double AlphaAt(uint64_t row, uint32_t k) const {
    return alphas_ != nullptr ? alphas_[row * row_stride_ + k]
                              : job_.scalars[0];
  }

  // Of a vector of rows, which may lie beyond the job.
  GAMMAD_METHOD U64 IndicesFrom(uint64_t row) const {
    if (job_.listed == 0 || row >= job_.count) return Iota(job_.offset + row);
    return Load(std::bit_cast<const uint64_t*>(job_.listed) + row);
  }

  // Makes the variates of the tile's first `size` positions. It replaces each
  // concentration by its boost, unless an earlier tile's will do. Where there
  // is no boost, every m would be 0, and it leaves them unset.
  HWY_NOINLINE void Generate(uint32_t size, bool prepare,
                             double* HWY_RESTRICT g, double* HWY_RESTRICT m) {
    const TileDraws draws = {job_.generator, indices(), streams()};
    const Window window = {0, 0, size};
    double* const boosts = concentrations();
    if (prepare) boosts_ = false;
    for (uint32_t i = 0; prepare && i < size; i += kLanes) {
      const GammaShape shape = PrepareShape(Load(boosts + i));
      Store(shape.d, space_.inputs[0].at + i);
      Store(shape.boost, boosts + i);
      boosts_ |= Any(shape.boost > 0.0);
    }
    draws.StoreFirst(size, g, m);
    MakeCandidates(draws, window, StoredShapes{space_.inputs[0].at}, g);
    if (!boosts_) return;
    TakeLogs(window, m);
    for (uint32_t i = 0; i < size; i += kLanes)
      Store(GammaPart{1.0, Load(m + i), Load(boosts + i)}.m(), m + i);
  }

  // Component k of a tile's row r is at k * rows + r.
  HWY_NOINLINE void RunNarrow() {
    const auto rows = static_cast<uint32_t>(
        std::min<uint64_t>(kBlockSize / 16 / width_, (job_.count + 15) / 16) *
        16);
    double* const g = space_.words[0].at;
    double* const m = space_.words[1].at;
    double* const shares = space_.words[2].at;
    double* const out = space_.words[3].at;
    for (uint64_t first = 0; first < job_.count; first += rows) {
      const auto wanted =
          static_cast<uint32_t>(std::min<uint64_t>(rows, job_.count - first));
      const bool prepare = first == 0 || row_stride_ != 0;
      for (uint32_t k = 0; k < width_; ++k) {
        for (uint32_t r = 0; r < rows; r += kLanes) {
          Store(FromBits(IndicesFrom(first + r)), indices() + k * rows + r);
          if (first == 0)
            Store(FromBits(uint64_t{job_.generator.stream_low ^ k}),
                  streams() + k * rows + r);
        }
        for (uint32_t r = 0; prepare && r < rows; ++r)
          concentrations()[k * rows + r] =
              AlphaAt(first + std::min(r, wanted - 1), k);
      }
      Generate(rows * width_, prepare, g, m);
      for (uint32_t r = 0; r < wanted; r += kLanes) {
        boosts_ ? FinishNarrow<true>(g + r, m + r, rows, shares + r)
                : FinishNarrow<false>(g + r, m + r, rows, shares + r);
      }
      if (job_.component != kWholeRows) {
        sink_(shares + job_.component * rows, wanted);
        continue;
      }
      Transpose(shares, rows, wanted, out);
      sink_(out, wanted * width_);
    }
  }

  HWY_NOINLINE void Transpose(const double* HWY_RESTRICT shares, size_t step,
                              size_t rows, double* HWY_RESTRICT out) const {
    const size_t width = width_;
    for (size_t k = 0; k < width; ++k) {
      GAMMAD_UNROLL
      for (size_t r = 0; r < rows; ++r)
        out[r * width + k] = shares[k * step + r];
    }
  }

  template <bool kBoosts>
  GAMMAD_METHOD void FinishNarrow(const double* g, const double* m,
                                  uint32_t step, double* shares) const {
    const uint32_t end = width_ * step;
    F64 most = -kInfinity;
    for (uint32_t i = 0; kBoosts && i < end; i += step)
      most = Max(most, Load(m + i));
    const auto lag = [&](uint32_t i) GAMMAD_INLINE {
      return kBoosts ? Load(m + i) - most : F64(0.0);
    };
    for (uint32_t i = 0; i < end; i += step)
      Store(D::Weight(Load(g + i), lag(i)), shares + i);
    Sum total = {0.0, 0.0};
    for (uint32_t top = 0; top < std::min(end, D::kColumns * step);
         top += step) {
      Sum column = {Load(shares + top), 0.0};
      for (uint32_t i = top + D::kColumns * step; i < end;
           i += D::kColumns * step)
        column = D::Add(column, {Load(shares + i), 0.0});
      total = D::Add(total, column);
    }
    for (uint32_t i = 0; i < end; i += step)
      Store(
          D::Share(Load(g + i), lag(i), Load(shares + i), total, job_.log != 0),
          shares + i);
  }

  // It computes each weight twice, which spares the memory for a third array.
  HWY_NOINLINE void FinishWide(const double* g, double* m,
                               uint64_t padded) const {
    std::fill(m + width_, m + padded, -kInfinity);
    double tops[D::kColumns];
    double rests[D::kColumns];
    F64 largest = -kInfinity;
    for (uint64_t i = 0; i < padded; i += kLanes)
      largest = Max(largest, Load(m + i));
    Store(largest, tops);
    const F64 most = *std::max_element(tops, tops + kLanes);
    for (uint32_t lane = 0; lane < D::kColumns; lane += kLanes) {
      Sum column = {0.0, 0.0};
      for (uint64_t i = lane; i < padded; i += D::kColumns)
        column =
            D::Add(column, {D::Weight(Load(g + i), Load(m + i) - most), 0.0});
      Store(column.top, tops + lane);
      Store(column.rest, rests + lane);
    }
    OneSum total = {0, 0};
    for (uint32_t c = 0; c < D::kColumns; ++c)
      total = one::DirichletDistribution::Add(total, {tops[c], rests[c]});

    double* const out = space_.words[0].at;
    const bool whole = job_.component == kWholeRows;
    const uint32_t end = whole ? width_ : job_.component + 1;
    for (uint32_t first = whole ? 0 : job_.component / kLanes * kLanes;
         first < end; first += kBlockSize) {
      const uint32_t size = std::min(end - first, kBlockSize);
      for (uint32_t i = 0; i < size; i += kLanes) {
        const F64 variate = Load(g + first + i);
        const F64 lag = Load(m + first + i) - most;
        Store(D::Share(variate, lag, D::Weight(variate, lag),
                       {total.top, total.rest}, job_.log != 0),
              out + i);
      }
      whole ? sink_(out, size) : sink_(out + size - 1, 1);
    }
  }

  const KernelJob& job_;
  const uint32_t width_;
  const RowSink sink_;
  const double* const alphas_;  // Null if they are all the job's scalar.
  const uint64_t row_stride_;
  Workspace& space_ = OwnWorkspace();
  bool boosts_ = false;
};

template <typename D>
void MakeRows(const KernelJob& job, const Arrays& arrays, RowSink sink) {
  RowMaker<D>(job, job.arrays != 0 ? arrays[0] : nullptr, sink).Run();
}
