// A block's gamma variates: the first step over all lanes without a branch,
// then the few open samples packed densely, round after round. Each stage is a
// loop of its own, short enough for the core to overlap iterations, and stores
// at computed addresses stay out of the loops that load.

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

// A rejected normal becomes minus infinity, which Decide rejects in turn.
template <typename Draws>
HWY_NOINLINE void SettleNormals(const Draws draws, uint32_t attempt,
                                const List& open, const Row& words,
                                Row& normals) {
  List edges;
  ListUnless(0, open.size, edges, [&](uint32_t i) GAMMAD_INLINE {
    const Normal normal =
        ProposeNormal(LayersOf{words.at + i}, Bits(Load(words.at + i)));
    Store(normal.x, normals.at + i);
    return normal.accepted;
  });
  for (uint32_t i = 0; i < edges.size; i += kLanes) {
    const U64 entries = Load(edges.positions + i);
    const Normal edge =
        SettleEdge(Bits(Lookup(words.at, entries)), Lookup(normals.at, entries),
                   draws(Lookup(open.positions, entries), EdgeDraw(attempt)));
    double settled[kLanes];
    Store(Select(edge.accepted, edge.x, -kInfinity), settled);
    for (uint32_t lane = 0; lane < kLanes; ++lane)
      normals.at[edges.positions[i + lane]] = settled[lane];
  }
}

// Takes one retry step for every open sample, and keeps those still open.
template <typename Draws, typename Source>
HWY_NOINLINE void TakeRetrySteps(const Draws draws, const Source source,
                                 uint32_t attempt, double* HWY_RESTRICT block,
                                 List& open) {
  const uint32_t size = open.size;
  if (size == 0) return;  // Never taken, but g++ would warn of unset rows.
  Row words;
  Row firsts;
  Row seconds;
  for (uint32_t i = 0; i < size; i += kLanes)
    Store(GatherAt(block, open, i), words.at + i);
  draws.ForList(open, AcceptanceDraw(attempt), firsts.at, seconds.at);
  Row normals;
  SettleNormals(draws, attempt, open, words, normals);
  List kept;
  ListUnless(0, size, kept, [&](uint32_t i) GAMMAD_INLINE {
    const Step step =
        Decide(source.Gather(open, i), LayersOf{seconds.at + i},
               Bits(Load(words.at + i)), {Load(normals.at + i), true},
               {Bits(Load(firsts.at + i)), Bits(Load(seconds.at + i))},
               attempt + 1 == kMaxAttempts);
    Store(step.value_or_word, words.at + i);
    return step.done;
  });
  for (uint32_t i = 0; i < size; ++i) block[open.positions[i]] = words.at[i];
  open.Keep(kept);
}

// Takes all the steps that are left, for at most kFewEntries samples.
template <typename Draws, typename Source>
HWY_NOINLINE void FinishOneByOne(const Draws& draws, const Source& source,
                                 uint32_t next_attempt, double* block,
                                 const List& open) {
  const auto shapes = source.Gather(open, 0);
  double d[kLanes];
  double c[kLanes];
  Store(shapes.d, d);
  Store(shapes.c, c);
  for (uint32_t i = 0; i < open.size; ++i) {
    const uint64_t at = open.positions[i];
    one::Step step = {false, block[at]};
    for (uint32_t attempt = next_attempt; !step.done; ++attempt) {
      step = one::RetryStep(
          one::GammaShape{d[i], c[i], 0}, +kLayers,
          one::Bits(step.value_or_word), attempt,
          [&](uint32_t draw) GAMMAD_INLINE { return draws.ForOne(at, draw); });
    }
    block[at] = step.value_or_word;
  }
}

// Replaces each word by its candidate, or lists it as open.
template <Cube kCube, typename Source>
HWY_NOINLINE void TakeFirstSteps(Window window, const Source source,
                                 double* HWY_RESTRICT block, List& open) {
  ListUnless(window.begin, window.end, open, [&](uint32_t i) GAMMAD_INLINE {
    const Step step = FirstStep<kCube>(source.At(i), LayersOf{block + i},
                                       Bits(Load(block + i)));
    Store(step.value_or_word, block + i);
    return step.done;
  });
}

// Replaces each word by its accepted candidate. `source` gives the shapes, as
// those of gamma/params-inl.h do.
template <typename Draws, typename Source>
GAMMAD_FN void MakeCandidates(const Draws& draws, Window window,
                              const Source& source, double* block) {
  List open;
  source.WithCube([&](auto cube) GAMMAD_INLINE {
    TakeFirstSteps<cube.value>(window, source, block, open);
  });
  uint32_t attempt = 0;
  while (open.size > kFewEntries)
    TakeRetrySteps(draws, source, attempt++, block, open);
  if (open.size != 0) FinishOneByOne(draws, source, attempt, block, open);
}

template <Cube kCube>
using CubeTag = std::integral_constant<Cube, kCube>;

// Replaces words by the logarithms of their uniforms.
HWY_NOINLINE void TakeLogs(Window window, double* HWY_RESTRICT words) {
  for (uint32_t i = Floor(window, kLanes); i < window.end; i += kLanes)
    Store(LogUniform(BitsAt(words + i)), words + i);
}
