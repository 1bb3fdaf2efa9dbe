// The sink of the fill kernels. An open sample's place is written too, and
// again when it is done, so that memory sees whole sectors.

// For the dtype of `As`, which is one of convert-inl.h's.
template <typename G, typename As>
struct StoreAs {
  template <uint32_t kCount>
  GAMMAD_METHOD void Put(const Batch<kCount>& batch) const {
    GAMMAD_GLOBAL typename As::Stored* const to =
        static_cast<GAMMAD_GLOBAL typename As::Stored*>(out) +
        (batch.index - offset);
    GAMMAD_UNROLL
    for (uint32_t k = 0; k < kCount; ++k)
      to[StepTo<G>(k)] = As::Store(batch.values[k]);
  }

  uint64_t offset;
  GAMMAD_GLOBAL void* out;
};

template <typename G>
struct Store {
  template <typename Use>
  GAMMAD_METHOD void Specialize(Use use) const {
    WithDtype(job.dtype, [&](auto as) GAMMAD_INLINE {
      use(StoreAs<G, decltype(as)>{job.offset, out});
    });
  }

  GAMMAD_METHOD void Put(const Batch<1>& one) const {
    Specialize([&](auto sink) GAMMAD_INLINE { sink.Put(one); });
  }

  const KernelJob& job;
  GAMMAD_GLOBAL void* out;
};
