// Scattered samples share no random words, so each thread makes its own from
// start to end.
GAMMAD_KERNEL(kColumnThreads, 1)
gammad_listed_fill(GAMMAD_IN_STREAM_PARAMETERS) {
  const InStreamArguments in = {layout, {a, b, c, d}, seed,
                                offset, first_bad,    out};
  KernelJob job = asked;
  if (!Place(job, in)) return MarkAllBad(job, in);
  for (uint32_t i = GroupIndex() * ThreadCount() + ThreadIndex();
       i < Low(job.count); i += GroupCount() * ThreadCount()) {
    const LoadedOperands loaded = LoadOperands(job, in, i);
    const Address at = AddressOf(job, in, i);
    if (!loaded.valid || !at.valid()) {
      MarkBad(job, in, i);
      continue;
    }
    const double x = WholeSample<Chosen>(loaded.Prepare(job), at.generator,
                                         +kLayers, at.index, job.log != 0);
    Floored<Store<FillGeometry>>{job.floor, {job, out}}.Put(
        Batch<1>{job.offset + i, 0, {x}});
  }
}
