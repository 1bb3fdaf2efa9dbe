GAMMAD_KERNEL(FillGeometry::kThreads, kFillGroups)
gammad_fill(GAMMAD_BY_VALUE KernelJob job, GAMMAD_GLOBAL void* out) {
  GAMMAD_LOCAL_MEMORY(FillSpace<FillGeometry>, space);
  Fill(SameParams{job}, Store<FillGeometry>{job, out}, space);
}
