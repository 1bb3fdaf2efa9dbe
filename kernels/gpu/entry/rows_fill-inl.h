GAMMAD_KERNEL(kRowThreads, kRowGroups)
gammad_rows_fill(GAMMAD_IN_STREAM_PARAMETERS) {
  GAMMAD_LOCAL_MEMORY(RowSpace, space);
  RowsFill<Chosen>(asked, {layout, {a, b, c, d}, seed, offset, first_bad, out},
                   space);
}
