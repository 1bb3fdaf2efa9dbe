GAMMAD_KERNEL(HistogramGeometry::kThreads, kHistogramGroups)
gammad_stored_histogram(GAMMAD_BY_VALUE KernelJob job, Input<uint8_t> samples,
                        Input<Binning> binning,
                        GAMMAD_GLOBAL uint32_t* counts) {
  GAMMAD_LOCAL_MEMORY(StoredHistogramSpace, space);
  auto warp = StartWarp(space);
  HistogramKernel<HistogramGeometry>(job, StoredSampler{job, samples}, binning,
                                     counts, space->counts, warp,
                                     space->queues[WarpInGroup()]);
}

GAMMAD_KERNEL(ReduceGeometry::kThreads, kReduceGroups)
gammad_stored_reduce(GAMMAD_BY_VALUE KernelJob job, Input<uint8_t> samples,
                     GAMMAD_GLOBAL MomentSums* out) {
  GAMMAD_LOCAL_MEMORY(StoredReduceSpace, space);
  auto warp = StartWarp(space);
  ReduceKernel(job, StoredSampler{job, samples}, out, warp,
               &space->warps[WarpOf<ReduceGeometry>()]);
}

GAMMAD_KERNEL(kTallyThreads, kTallyGroups)
gammad_tally(GAMMAD_BY_VALUE KernelJob job, Input<uint8_t> samples,
             Input<TallyPlan> plan, GAMMAD_GLOBAL SlotWords* slots) {
  GAMMAD_LOCAL_MEMORY(TallySpace, space);
  TallyKernel({job, samples}, plan, slots, space);
}

// Lists the slots that are not empty, in any order, and counts them.
GAMMAD_KERNEL(kColumnThreads, 0)
gammad_list_slots(Input<SlotWords> slots, uint32_t count,
                  GAMMAD_GLOBAL uint32_t* listed,
                  GAMMAD_GLOBAL ListedSlot* list) {
  for (uint32_t i = GroupIndex() * ThreadCount() + ThreadIndex(); i < count;
       i += GroupCount() * ThreadCount()) {
    if (slots[i].count == 0) continue;
    const SlotWords words = slots[i];
    list[AtomicAdd(listed, 1)] = {i, words};
  }
}

GAMMAD_KERNEL(kReplayThreads, 0)
gammad_next_replay(GAMMAD_GLOBAL uint64_t* words, uint64_t seed,
                   uint64_t leap) {
  if (ThreadIndex() == 0) words[0] = seed + words[1]++ * leap;
}
