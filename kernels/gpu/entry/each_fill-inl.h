GAMMAD_KERNEL(EachFillGeometry::kThreads, kEachFillGroups)
gammad_each_fill(GAMMAD_BY_VALUE KernelJob job, Input<double> a,
                 Input<double> b, Input<double> c, Input<double> d,
                 RawOutput out) {
  GAMMAD_LOCAL_MEMORY(FillSpace<EachFillGeometry>, space);
  Fill(OwnParams{job, {a, b, c, d}}, Store<EachFillGeometry>{job, out}, space);
}
