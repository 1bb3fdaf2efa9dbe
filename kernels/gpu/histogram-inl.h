// The histogram kernel. A group counts in local memory, and adds to the
// launch's counts once.

// Where open samples are counted, which saves a branch around the addition.
constexpr uint32_t kNowhere = kMaxPlaces;

// A sink. Each stage runs over the whole batch, so that its loads overlap and
// its branch is taken once. `Pointer` is to a Binning in any kind of memory.
template <typename Pointer>
struct Count {
  template <typename Use>
  GAMMAD_METHOD void Specialize(Use use) const {
    use(*this);
  }

  template <uint32_t kCount>
  GAMMAD_METHOD void Put(Batch<kCount> batch) const {
    WithDtype(job.dtype, [&](auto as) GAMMAD_INLINE {
      GAMMAD_UNROLL
      for (uint32_t k = 0; k < kCount; ++k)
        batch.values[k] = as.Round(batch.values[k]);
    });
    uint32_t places[kCount];
    if (binning->map.logarithmic != 0) {
      GAMMAD_UNROLL
      for (uint32_t k = 0; k < kCount; ++k)
        places[k] = EdgesBefore(LogarithmicKey(batch.values[k]));
    } else {
      GAMMAD_UNROLL
      for (uint32_t k = 0; k < kCount; ++k)
        places[k] = EdgesBefore(batch.values[k]);
    }
    GAMMAD_NO_UNROLL
    for (uint32_t step = binning->first_step; step > 1; step /= 2) {
      GAMMAD_UNROLL
      for (uint32_t k = 0; k < kCount; ++k)
        places[k] = PassEdges(binning, binning->edge_count, step, places[k],
                              batch.values[k]);
    }
    GAMMAD_UNROLL
    for (uint32_t k = 0; k < kCount; ++k) {
      const uint32_t place = PassEdge(binning, places[k], batch.values[k]);
      places[k] = (batch.open >> k & 1) == 0 ? place : kNowhere;
      AtomicAdd(own + places[k], 1);
    }
    if (batch.index / kBlockSize + 1 != binning->checked_block) return;
    GAMMAD_GLOBAL uint32_t* const checked = counts + binning->edge_count + 1;
    GAMMAD_UNROLL
    for (uint32_t k = 0; k < kCount; ++k) {
      if (places[k] != kNowhere) AtomicAdd(checked + places[k], 1);
    }
  }

  GAMMAD_METHOD uint32_t EdgesBefore(double key) const {
    return binning->edges_before[Low(CellOfKey(binning->map, key))];
  }

  const KernelJob& job;
  Pointer binning;
  GAMMAD_LOCAL uint32_t* own;
  GAMMAD_GLOBAL uint32_t* counts;
};

// `own` is the group's, and holds kNowhere + 1 counts.
template <typename G, typename Sampler, typename Pointer, typename Warp>
GAMMAD_FN void HistogramKernel(const KernelJob& job, Sampler sampler,
                               Pointer binning, GAMMAD_GLOBAL uint32_t* counts,
                               GAMMAD_LOCAL uint32_t* own, Warp& warp,
                               GAMMAD_LOCAL uint64_t* queue) {
  for (uint32_t i = ThreadIndex(); i <= binning->edge_count; i += ThreadCount())
    own[i] = 0;
  Barrier();
  SweepJob<G>(job, sampler, Count<Pointer>{job, binning, own, counts}, warp,
              queue);
  Barrier();
  for (uint32_t i = ThreadIndex(); i <= binning->edge_count;
       i += ThreadCount()) {
    if (own[i] != 0) AtomicAdd(counts + i, own[i]);
  }
}
