// Every array has one element, so the parameters are prepared once.
GAMMAD_KERNEL(FillGeometry::kThreads, kFillGroups)
gammad_loaded_fill(GAMMAD_IN_STREAM_PARAMETERS) {
  GAMMAD_LOCAL_MEMORY(FillSpace<FillGeometry>, space);
  const InStreamArguments in = {layout, {a, b, c, d}, seed,
                                offset, first_bad,    out};
  KernelJob job = asked;
  const LoadedOperands loaded = LoadOperands(job, in, 0);
  if (!loaded.valid || !Place(job, in)) return MarkAllBad(job, in);
  Fill(LoadedParams{job, loaded.Prepare(job)},
       Floored<Store<FillGeometry>>{job.floor, {job, in.out}}, space);
}
