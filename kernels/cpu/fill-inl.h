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

template <typename Source>
GAMMAD_FN void FillBlock(const KernelJob& job, Window window,
                         const Source& source, void* out) {
  alignas(64) double block[kBlockSize];
  // Making a block in place saves a pass over it.
  const bool in_place = job.dtype == Dtype::kF64 && IsWhole(window);
  MakeBlock(job, window, source, in_place ? static_cast<double*>(out) : block);
  if (in_place) return;
  switch (job.dtype) {
    case Dtype::kF64:
      return StoreAs<Dtype::kF64, double>(window, block, out);
    case Dtype::kF32:
      return StoreAs<Dtype::kF32, float>(window, block, out);
    case Dtype::kF16:
      return StoreAs<Dtype::kF16, uint16_t>(window, block, out);
    case Dtype::kBf16:
      return StoreAs<Dtype::kBf16, uint16_t>(window, block, out);
  }
}

void Fill(const KernelJob& job, std::byte* out) {
  for (uint64_t done = 0; done < job.count;) {
    const Window window = WindowOf(job, (job.offset + done) / kBlockSize);
    FillBlock(job, window, SameOperands(), out + done * SizeOf(job.dtype));
    done += window.end - window.begin;
  }
}

void FillEach(const KernelJob& job, const Arrays& arrays, std::byte* out) {
  OperandBlocks operands(job, arrays);
  for (uint64_t done = 0; done < job.count;) {
    const Window window = WindowOf(job, (job.offset + done) / kBlockSize);
    FillBlock(job, window, operands.For(window, done),
              out + done * SizeOf(job.dtype));
    done += window.end - window.begin;
  }
}
