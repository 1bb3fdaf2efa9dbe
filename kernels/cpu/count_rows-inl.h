// Makes rows of counts. A component depends on those before it, so the rows lie
// across the lanes, and a tile of them takes one component after another.

template <typename D, typename One>
class CountRowMaker {
 public:
  GAMMAD_METHOD CountRowMaker(const KernelJob& job, const Arrays& arrays,
                              RowSink sink)
      : job_(job),
        sink_(sink),
        chances_(job.shared_row != 0
                     ? std::bit_cast<const double*>(job.shared_row)
                 : StrideOf(job, 0) != 0 ? arrays[0]
                                         : job.scalars),
        trials_(StrideOf(job, 1) != 0 ? arrays[1] : job.scalars + 1),
        step_(job.shared_row != 0 ? 1 : StrideOf(job, 0)),
        row_step_(job.shared_row != 0 ? 0 : step_ * job.width),
        wanted_(job.component == kWholeRows ? job.width : job.component + 1) {}

  void Run() {
    const uint64_t tile = std::min<uint64_t>(
        kTileValues / ValuesOf(job_) / kListPadding * kListPadding, kMostRows);
    for (uint64_t first = 0, rows = 0; first < job_.count; first += rows) {
      // The indices of a tile share their upper half.
      rows = std::min({tile, job_.count - first,
                       uint64_t{~one::Low(job_.offset + first)} + 1});
      if (rows < kFewestRows) {
        MakeOne(first);
        rows = 1;
      } else {
        MakeTile(first, rows);
      }
    }
  }

 private:
  static constexpr uint32_t kMostRows = 512;
  static constexpr uint32_t kFewestRows = 5;
  static constexpr uint32_t kTileValues = 1 << 18;

  GAMMAD_METHOD double ChanceAt(uint64_t row, uint32_t k) const {
    return chances_[row * row_step_ + k * step_];
  }
  GAMMAD_METHOD double TrialsAt(uint64_t row) const {
    return trials_[row * StrideOf(job_, 1) * job_.width];
  }

  GAMMAD_METHOD typename One::Rest RestOf(uint64_t row) const {
    typename One::Rest rest = One::Start(TrialsAt(row));
    for (uint32_t k = 0; k < job_.width; ++k) One::Add(rest, ChanceAt(row, k));
    return rest;
  }

  HWY_NOINLINE void MakeOne(uint64_t row) const {
    double* const out = space_.counts.at;
    const bool whole = job_.component == kWholeRows;
    one::WholeCounts<One>(
        RestOf(row), [&](uint32_t k) GAMMAD_INLINE { return ChanceAt(row, k); },
        wanted_, job_.generator, IndexOf(job_, row),
        [&](uint32_t k, double count) GAMMAD_INLINE {
          const uint32_t at = whole ? k % kBlockSize : 0;
          out[at] = count;
          if (at + 1 == kBlockSize || k + 1 == wanted_) sink_(out, at + 1);
        });
  }

  GAMMAD_METHOD typename D::Rest LoadRest(uint32_t r) const {
    return {Load(rests_[0] + r), Load(rests_[1] + r), Load(rests_[2] + r),
            Load(rests_[3] + r)};
  }
  GAMMAD_METHOD void StoreRest(const typename D::Rest& rest, uint32_t r) {
    Store(rest.trials, rests_[0] + r);
    Store(rest.sum, rests_[1] + r);
    Store(rest.error, rests_[2] + r);
    Store(rest.possible, rests_[3] + r);
  }

  // Of the rows from r on. Lanes beyond the tile repeat its last row.
  GAMMAD_METHOD F64 ChancesAt(uint64_t first, uint32_t r, uint32_t k) const {
    if (row_step_ == 0) return ChanceAt(0, k);
    return FromBits(
        LookupAt(chances_ + first * row_step_ + k, starts_ + r, ~uint64_t{0}));
  }

  HWY_NOINLINE void StartTile(uint64_t first, uint32_t rows) {
    for (uint32_t r = 0; r < WholeVectors(rows); ++r) {
      starts_[r] = std::min(r, rows - 1) * row_step_;
      rests_[0][r] = TrialsAt(first + std::min(r, rows - 1));
    }
    typename D::Rest rest = D::Start(0.0);
    for (uint32_t r = 0; r < rows; r += kLanes) {
      if (r == 0 || row_step_ != 0) {
        rest = D::Start(0.0);
        for (uint32_t k = 0; k < job_.width; ++k)
          D::Add(rest, ChancesAt(first, r, k));
      }
      rest.trials = Load(rests_[0] + r) + 0.0;
      StoreRest(rest, r);
    }
  }

  GAMMAD_METHOD void StoreLaw(const BinomialLaw& law, F64 lean, uint32_t r) {
    Row* const in = space_.inputs;
    Store(law.mean, in[0].at + r);
    Store(law.b, in[1].at + r);
    Store(law.ratio, in[2].at + r);
    Store(law.n, in[3].at + r);
    Store(law.chance, in[4].at + r);
    Store(lean, leans_ + r);
  }

  // Rows that share their chances keep all but their trials in the first
  // vector.
  HWY_NOINLINE void PrepareComponent(uint64_t first, uint32_t rows,
                                     uint32_t k) {
    for (uint32_t r = 0; r < (row_step_ != 0 ? rows : 1); r += kLanes) {
      typename D::Rest rest = LoadRest(r);
      const typename D::Share share = D::Take(rest, ChancesAt(first, r, k));
      StoreRest(rest, r);
      if (row_step_ != 0) {
        StoreLaw(PrepareBinomial(rest.trials, share.chance), share.lean, r);
        continue;
      }
      const F64 log_miss = Log1p(-share.chance);
      for (uint32_t i = 0; i < rows; i += kLanes)
        StoreLaw(PrepareBinomial(Load(rests_[0] + i), share.chance,
                                 [&]() GAMMAD_INLINE { return log_miss; }),
                 share.lean, i);
    }
  }

  // Leaves the counts in the workspace.
  HWY_NOINLINE void MakeComponent(uint64_t first, uint32_t rows, uint32_t k) {
    const Window window = {job_.offset + first, 0, rows};
    const Row* const in = space_.inputs;
    if (std::all_of(rests_[0], rests_[0] + rows,
                    [](double n) { return n == 0; })) {
      std::fill_n(space_.counts.at, rows, 0.0);
      return;
    }
    PrepareComponent(first, rows, k);
    own_.generator.stream_low = job_.generator.stream_low ^ k;
    CountMaker<BinomialLaw>({own_, window}, window, ~0U, space_,
                            space_.counts.at)
        .Run();
    double* const counts = space_.counts.at;
    for (uint32_t r = 0; r < rows; r += kLanes) {
      const BinomialLaw law = {Load(in[0].at + r), 0.0, 0.0, Load(in[3].at + r),
                               0.0};
      const F64 count =
          BinomialCount(law, Load(counts + r), Load(leans_ + r) > 0.0);
      Store(count, counts + r);
      Store(law.n - count, rests_[0] + r);
    }
    // Nothing was made for the lanes beyond the tile.
    std::fill(rests_[0] + rows, rests_[0] + WholeVectors(rows), 0.0);
  }

  HWY_NOINLINE void MakeTile(uint64_t first, uint32_t rows) {
    const size_t values = ValuesOf(job_);
    const size_t size = rows * values;
    if (out_.size() < size + kLanes) out_.resize(size + kLanes);
    StartTile(first, rows);
    for (uint32_t k = 0; k < wanted_; ++k) {
      MakeComponent(first, rows, k);
      double* const column = &out_[values == 1 ? 0 : k];
      for (size_t r = 0; r < rows; ++r)
        column[r * values] = space_.counts.at[r];
    }
    for (size_t done = 0; done < size; done += kBlockSize)
      sink_(&out_[done], std::min<size_t>(size - done, kBlockSize));
  }

  const KernelJob& job_;
  KernelJob own_ = job_;  // With a component's stream.
  const RowSink sink_;
  const double* const chances_;
  const double* const trials_;
  const uint64_t step_;
  const uint64_t row_step_;
  const uint32_t wanted_;
  Workspace& space_ = OwnWorkspace();
  std::vector<double> out_;
  alignas(64) double rests_[4][kMostRows];
  alignas(64) double leans_[kMostRows];
  alignas(64) uint64_t starts_[kMostRows];
};

template <typename D, typename One>
void MakeCountRows(const KernelJob& job, const Arrays& arrays, RowSink sink) {
  CountRowMaker<D, One>(job, arrays, sink).Run();
}
