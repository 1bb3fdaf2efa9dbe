// Stores a job's blocks as its dtype.

template <Dtype kDtype>
GAMMAD_FN auto ToStored(F64 x) {
  if constexpr (kDtype == Dtype::kF16) {
    return Narrow(F16Format(), x).bits;
  } else if constexpr (kDtype == Dtype::kBf16) {
    return Narrow(Bf16Format(), x).bits;
  } else {
    return x;
  }
}

template <Dtype kDtype, typename Stored>
HWY_NOINLINE void StoreAs(Window window, const double* block, void* out) {
  Stored ragged[kBlockSize];
  auto* const to = static_cast<Stored*>(out);
  Stored* const stored = IsWhole(window) ? to : ragged;
  for (uint32_t i = Floor(window, kLanes); i < window.end; i += kLanes) {
    Store(ToStored<kDtype>(Load(block + i)), stored + i);
  }
  if (!IsWhole(window))
    std::copy(ragged + window.begin, ragged + window.end, to);
}

GAMMAD_FN void StoreBlock(Dtype dtype, Window window, const double* block,
                          void* out) {
  switch (dtype) {
    case Dtype::kF64:
      std::copy(block + window.begin, block + window.end,
                static_cast<double*>(out));
      return;
    case Dtype::kF32:
      return StoreAs<Dtype::kF32, float>(window, block, out);
    case Dtype::kF16:
      return StoreAs<Dtype::kF16, uint16_t>(window, block, out);
    case Dtype::kBf16:
      return StoreAs<Dtype::kBf16, uint16_t>(window, block, out);
    case Dtype::kI64:
      return StoreAs<Dtype::kI64, int64_t>(window, block, out);
  }
}

// Leaves the window's f64 samples in `block`. They are not whole rows.
HWY_NOINLINE void MakeBlock(const KernelJob& job, Window window,
                            const Arrays& blocks, double* block) {
  if (job.stored != 0) {
    std::copy_n(
        std::bit_cast<const double*>(StoredAt(job, window.base + window.begin)),
        window.end - window.begin, block + window.begin);
    return;
  }
  const DistributionLoops& loops = LoopsOf(job.distribution);
  if (loops.block == nullptr) {
    std::fill_n(block, kBlockSize, 0.0);
    double* next = block + window.begin;
    return loops.rows(
        SliceOf(job, window.base + window.begin, window.end - window.begin), {},
        [&](const double* values, uint32_t count) {
          next = std::copy_n(values, count, next);
        });
  }
  loops.block(job, window, blocks, block);
  for (uint32_t i = Floor(window, kLanes);
       job.floor != -kInfinity && i < window.end; i += kLanes)
    Store(Max(Load(block + i), job.floor), block + i);
}

// blocks(window, the samples before it) gives what a DistributionLoops takes.
template <typename BlocksFunction>
HWY_NOINLINE void FillBlocks(const KernelJob& job, BlocksFunction blocks,
                             std::byte* out) {
  alignas(64) double block[kBlockSize];
  for (uint64_t done = 0; done < job.count;) {
    const Window window = WindowOf(job, (job.offset + done) / kBlockSize);
    void* const to = out + done * SizeOf(job.dtype);
    // Making a block in place saves a pass over it.
    const bool in_place = job.dtype == Dtype::kF64 && IsWhole(window);
    MakeBlock(job, window, blocks(window, done),
              in_place ? static_cast<double*>(to) : block);
    if (!in_place) StoreBlock(job.dtype, window, block, to);
    done += window.end - window.begin;
  }
}

HWY_NOINLINE void FillEach(const KernelJob& job, const Arrays& arrays,
                           std::byte* out) {
  OperandBlocks operands(job, arrays);
  FillBlocks(
      job,
      [&](Window window, uint64_t done) { return operands.For(window, done); },
      out);
}

void Fill(const KernelJob& job, const Arrays& arrays, std::byte* out) {
  if (job.width != 0) {
    LoopsOf(job.distribution)
        .rows(job, arrays, [&](const double* values, uint32_t count) {
          StoreBlock(job.dtype, {0, 0, count}, values, out);
          out += size_t{count} * SizeOf(job.dtype);
        });
  } else if (job.arrays != 0) {
    FillEach(job, arrays, out);
  } else {
    FillBlocks(
        job, [](Window, uint64_t) { return Arrays(); }, out);
  }
}
