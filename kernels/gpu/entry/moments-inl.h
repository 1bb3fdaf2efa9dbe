GAMMAD_KERNEL(ReduceGeometry::kThreads, kReduceGroups)
gammad_reduce(GAMMAD_BY_VALUE KernelJob job, GAMMAD_GLOBAL MomentSums* out) {
  GAMMAD_LOCAL_MEMORY(DrawnReduceSpace, space);
  CopyLayers(space->layers);
  auto warp = StartWarp(space);
  ReduceKernel(job, SamplerFor(SameParams{job}, +space->layers), out, warp,
               &space->warps[WarpOf<ReduceGeometry>()]);
}

// It works in place: with no local memory, it can run beside another queue's
// reduce kernel.
GAMMAD_KERNEL(kMergeWidth, 0)
gammad_merge(GAMMAD_GLOBAL MomentSums* in, uint32_t width,
             GAMMAD_GLOBAL MomentSums* out) {
  GAMMAD_GLOBAL MomentSums* const nodes = in + GroupIndex() * width;
  GAMMAD_NO_UNROLL
  for (uint32_t span = 1; span < width; span *= 2) {
    const uint32_t at = 2 * span * ThreadIndex();
    if (at + span < width) {
      nodes[at] = MergeSummaries(nodes[at], nodes[at + span]);
    }
    Barrier();
  }
  if (ThreadIndex() == 0) out[GroupIndex()] = nodes[0];
}
