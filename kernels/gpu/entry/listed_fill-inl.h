// Element i is the sample at job.offset + offset[i]. Scattered samples share no
// random words, so each thread makes its own from start to end.
GAMMAD_KERNEL(kColumnThreads, 1)
gammad_listed_fill(GAMMAD_IN_STREAM_PARAMETERS) {
  const InStreamArguments in = {layout,  {a, b, c, d}, seed,
                                nullptr, first_bad,    out};
  const KernelJob& job = asked;
  for (uint32_t i = GroupIndex() * ThreadCount() + ThreadIndex();
       i < Low(job.count); i += GroupCount() * ThreadCount()) {
    const LoadedOperands loaded = LoadOperands(job, in, i);
    const uint64_t index = job.offset + offset[i];
    if (!loaded.valid || (index | offset[i]) >> 56 != 0) {
      MarkBad(job, in, i);
      continue;
    }
    const double x = WholeSample<Chosen>(loaded.Prepare(job), job.generator,
                                         +kLayers, index, job.log != 0);
    Store<FillGeometry>{job, out}.Put({job.offset + i, 0, {x}});
  }
}
