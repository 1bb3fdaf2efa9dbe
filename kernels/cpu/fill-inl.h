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
void FillAs(const Job& job, void* out) {
  alignas(64) double block[kBlockSize];
  auto* to = static_cast<Stored*>(out);
  const uint64_t end = job.offset + job.count;
  for (uint64_t next = job.offset; next < end;) {
    const Window window = WindowOf(job, next / kBlockSize);
    const uint32_t size = window.end - window.begin;
    if constexpr (kDtype == Dtype::kF64) {
      // Making a block in place saves a pass over it.
      MakeBlock(job, window, IsWhole(window) ? to : block);
      if (!IsWhole(window)) std::copy_n(block + window.begin, size, to);
    } else {
      Stored ragged[kBlockSize];
      Stored* const stored = IsWhole(window) ? to : ragged;
      MakeBlock(job, window, block);
      for (uint32_t i = Floor(window, kLanes); i < window.end; i += kLanes) {
        Store(ToStored<kDtype>(Load(block + i)), stored + i);
      }
      if (!IsWhole(window)) std::copy_n(ragged + window.begin, size, to);
    }
    to += size;
    next += size;
  }
}

void Fill(const Job& job, void* out) {
  switch (job.dtype) {
    case Dtype::kF64:
      return FillAs<Dtype::kF64, double>(job, out);
    case Dtype::kF32:
      return FillAs<Dtype::kF32, float>(job, out);
    case Dtype::kF16:
      return FillAs<Dtype::kF16, uint16_t>(job, out);
    case Dtype::kBf16:
      return FillAs<Dtype::kBf16, uint16_t>(job, out);
  }
}
