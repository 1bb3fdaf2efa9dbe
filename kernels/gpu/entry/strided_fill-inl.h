GAMMAD_KERNEL(EachFillGeometry::kThreads, kStridedFillGroups)
gammad_strided_fill(GAMMAD_IN_STREAM_PARAMETERS) {
  GAMMAD_LOCAL_MEMORY(FillSpace<EachFillGeometry>, space);
  const InStreamArguments in = {layout, {a, b, c, d}, seed,
                                offset, first_bad,    out};
  KernelJob job = asked;
  if (!Place(job, in)) return MarkAllBad(job, in);
  const StridedParams source = {job, in};
  Fill(source, Floored<StoreOrMark<EachFillGeometry>>{job.floor, {source}},
       space);
}
