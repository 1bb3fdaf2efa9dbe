// RetryStep for a block's open samples. Each of its stages is a loop of its
// own, short enough for the core to overlap iterations, and stores at computed
// addresses stay out of the loops that load.

// kLayers, for words that lie in memory.
struct LayersOf {
  const double* words;
};
GAMMAD_FN U64 Lookup(LayersOf layers, U64) {
  return LookupAt(kLayers, layers.words, kLayerMask);
}

// An entry for each of a list's positions.
struct Row {
  alignas(64) double at[kBlockSize + kChunk];
};

GAMMAD_FN Words DrawAt(const KernelJob& job, uint64_t base, U64 positions,
                       uint32_t draw) {
  return Draw(job.generator, Low(positions + base),
              static_cast<uint32_t>(base >> 32), draw);
}

// A rejected normal becomes minus infinity, which Decide rejects in turn.
HWY_NOINLINE void SettleNormals(const KernelJob& job, uint64_t base,
                                uint32_t attempt, const List& open,
                                const Row& words, Row& normals) {
  List edges;
  ListUnless(0, open.size, edges, [&](uint32_t i) GAMMAD_INLINE {
    const Normal normal =
        ProposeNormal(LayersOf{words.at + i}, Bits(Load(words.at + i)));
    Store(normal.x, normals.at + i);
    return normal.accepted;
  });
  for (uint32_t i = 0; i < edges.size; i += kLanes) {
    const U64 entries = Load(edges.positions + i);
    const Normal edge = SettleEdge(
        Bits(Lookup(words.at, entries)), Lookup(normals.at, entries),
        DrawAt(job, base, Lookup(open.positions, entries), EdgeDraw(attempt)));
    double settled[kLanes];
    Store(Select(edge.accepted, edge.x, -kInfinity), settled);
    for (uint32_t lane = 0; lane < kLanes; ++lane)
      normals.at[edges.positions[i + lane]] = settled[lane];
  }
}

// Takes one retry step for every open sample, and keeps those still open.
template <typename Source>
HWY_NOINLINE void TakeRetrySteps(const KernelJob& job, uint64_t base,
                                 const Source source, uint32_t attempt,
                                 double* HWY_RESTRICT block, List& open) {
  const uint32_t size = open.size;
  if (size == 0) return;  // Never taken, but g++ would warn of unset rows.
  Row words;
  Row firsts;
  Row seconds;
  for (uint32_t i = 0; i < size; i += kLanes) {
    for (uint32_t at = i; at < i + kLanes; ++at)
      words.at[at] = block[open.positions[at]];
    const Words pair =
        DrawAt(job, base, Load(open.positions + i), AcceptanceDraw(attempt));
    Store(FromBits(pair.first), firsts.at + i);
    Store(FromBits(pair.second), seconds.at + i);
  }
  Row normals;
  SettleNormals(job, base, attempt, open, words, normals);
  List kept;
  ListUnless(0, size, kept, [&](uint32_t i) GAMMAD_INLINE {
    const Step step = Decide(
        source.Gather(Load(open.positions + i)), LayersOf{seconds.at + i},
        Bits(Load(words.at + i)), {Load(normals.at + i), true},
        {Bits(Load(firsts.at + i)), Bits(Load(seconds.at + i))},
        attempt + 1 == kMaxAttempts);
    Store(step.value_or_word, words.at + i);
    return step.done;
  });
  for (uint32_t i = 0; i < size; ++i) block[open.positions[i]] = words.at[i];
  for (uint32_t i = 0; i < kept.size; ++i)
    open.positions[i] = open.positions[kept.positions[i]];
  open.size = kept.size;
  open.Pad();
}
