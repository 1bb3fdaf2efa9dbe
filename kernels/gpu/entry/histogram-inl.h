GAMMAD_KERNEL(HistogramGeometry::kThreads, kHistogramGroups)
gammad_histogram(GAMMAD_BY_VALUE KernelJob job, Input<Binning> binning,
                 GAMMAD_GLOBAL uint32_t* counts) {
  GAMMAD_LOCAL_MEMORY(DrawnHistogramSpace, space);
  CopyLayers(space->layers);
  const auto near = NearBinning(binning, space);
  auto warp = StartWarp(space);
  HistogramKernel<HistogramGeometry>(
      job, SamplerFor(SameParams{job}, +space->layers), near, counts,
      space->counts, warp, space->queues[WarpInGroup()]);
}
