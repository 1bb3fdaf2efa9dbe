// Makes one part of every sample of a block. Each function starts from what is
// in a Workspace, and leaves its results there.

// Too large for a caller's stack, so each thread has one on the heap.
struct Workspace {
  GAMMAD_METHOD double* of(Word word) { return words[word % kSharedWord].at; }

  // A variate takes the place of its first word, and a logarithm that of its
  // boost's.
  Row words[kSharedWord];
  Row inputs[4];
  Row counts;
};

Workspace& OwnWorkspace() {
  thread_local const auto workspace = std::make_unique<Workspace>();
  return *workspace;
}

// Shapes whose d and c are a workspace's first two inputs.
struct StoredShapes {
  GAMMAD_METHOD GammaShape At(uint32_t i) const {
    return {Load(d + i), Load(c + i), 0.0};
  }
  GAMMAD_METHOD GammaShape Gather(U64 positions) const {
    return {Lookup(d, positions), Lookup(c, positions), 0.0};
  }
  template <typename Use>
  GAMMAD_METHOD static void WithCube(Use use) {
    use(CubeTag<Cube::kEither>());
  }

  const double* d;
  const double* c;
};

// What a stage of plain-inl.h has asked for.
struct PartRequest {
  enum class Kind { kNone, kUnit, kNormal, kGamma, kPoisson };

  Kind kind = Kind::kNone;
  GammaWords words = {};
  bool boosts = false;
};

class PartMaker {
 public:
  GAMMAD_METHOD PartMaker(const KernelJob& job, Window window, Workspace& space)
      : job_(job), window_(window), space_(space) {}

  HWY_NOINLINE void Make(const PartRequest& request) {
    using Kind = PartRequest::Kind;
    const GammaWords& words = request.words;
    const PartDraws draws = {job_.generator, window_.base, words.part};
    if (request.kind == Kind::kNone) return;
    if (request.kind == Kind::kPoisson) return MakeCounts(draws);
    double* const firsts = Drawn(words.first);
    if (request.kind == Kind::kNormal) MakeNormals(draws, firsts);
    if (request.kind != Kind::kGamma) return;
    MakeCandidates(draws, window_,
                   StoredShapes{space_.inputs[0].at, space_.inputs[1].at},
                   firsts);
    if (request.boosts) TakeLogs(window_, Drawn(words.boost));
  }

 private:
  double* Drawn(Word word) {
    if (word >= kSharedWord) {
      DrawShared(job_.generator, window_, word - kSharedWord, space_.of(word));
    } else if (const uint32_t draw = word / 2;
               !std::exchange(drawn_[draw], true)) {
      DrawOwn(job_.generator, window_, draw, space_.words[2 * draw].at,
              space_.words[2 * draw + 1].at);
    }
    return space_.of(word);
  }

  HWY_NOINLINE void MakeNormals(const PartDraws& draws,
                                double* HWY_RESTRICT block) const {
    List open;
    ListUnless(Floor(window_, kChunk), window_.end, open,
               [&](uint32_t i) GAMMAD_INLINE {
                 const F64 word = Load(block + i);
                 Normal normal = ProposeNormal(LayersOf{block + i}, Bits(word));
                 Store(Select(normal.accepted, normal.x, word), block + i);
                 return normal.accepted;
               });
    // A block has so few of these that one vector nearly always holds them.
    double* const made = space_.inputs[0].at;
    for (uint32_t i = 0; i < open.size; i += kLanes) {
      const U64 positions = Load(open.positions + i);
      U64 word = Bits(Lookup(block, positions));
      Normal normal = ProposeNormal(kLayers, word);
      F64 x = 0.0;
      Mask done = false;
      for (uint32_t attempt = 0; attempt < kMaxAttempts; ++attempt) {
        if (!All(Or(done, normal.accepted))) {
          const Normal edge =
              SettleEdge(word, normal.x, draws(positions, EdgeDraw(attempt)));
          normal = {Select(normal.accepted, normal.x, edge.x),
                    Or(normal.accepted, edge.accepted)};
        }
        x = Select(And(normal.accepted, Not(done)), normal.x, x);
        done = Or(done, normal.accepted);
        if (All(done)) break;
        word = draws(positions, AcceptanceDraw(attempt)).second;
        normal = ProposeNormal(kLayers, word);
      }
      Store(x, made + i);
    }
    for (uint32_t i = 0; i < open.size; ++i) block[open.positions[i]] = made[i];
  }

  // The third and fourth words' rows hold the first attempt's, since no sample
  // with a Poisson part has those words.
  HWY_NOINLINE void MakeCounts(const PartDraws& draws) const {
    const Row* const in = space_.inputs;
    double* const counts = space_.counts.at;
    double* const firsts = space_.of(kThirdWord);
    double* const seconds = space_.of(kFourthWord);
    DrawOwn(job_.generator, window_, draws.part * kPartDraws + PoissonDraw(0),
            firsts, seconds);
    List open;
    ListUnless(
        Floor(window_, kChunk), window_.end, open,
        [&](uint32_t i) GAMMAD_INLINE {
          const PoissonMean p = {Load(in[0].at + i), Load(in[1].at + i),
                                 Load(in[2].at + i), Load(in[3].at + i)};
          const Words words = {Bits(Load(firsts + i)), Bits(Load(seconds + i))};
          Mask done = p.mean < kLeastMeanToReject;
          F64 k = 0.0;
          if (Any(done)) k = InvertPoisson(p, words.first);
          if (!All(done)) {
            const PoissonAttempt attempt = ProposePoisson(p, words);
            k = Select(done, k, attempt.k);
            done = Or(done, attempt.squeezed);
          }
          Store(k, counts + i);
          return done;
        });
    Row made;
    for (uint32_t number = 0; open.size != 0; ++number) {
      List kept;
      ListUnless(0, open.size, kept, [&](uint32_t i) GAMMAD_INLINE {
        const U64 at = Load(open.positions + i);
        const PoissonMean p = {Lookup(in[0].at, at), Lookup(in[1].at, at),
                               Lookup(in[2].at, at), Lookup(in[3].at, at)};
        const PoissonAttempt attempt = ProposePoisson(
            p, number == 0
                   ? Words{Bits(Lookup(firsts, at)), Bits(Lookup(seconds, at))}
                   : draws(at, PoissonDraw(number)));
        Mask accepted = Or(attempt.squeezed, AcceptsPoisson(p, attempt));
        Store(Select(accepted, attempt.k, RoundDown(p.mean)), made.at + i);
        return Or(accepted, number + 1 == kMaxPoissonAttempts);
      });
      for (uint32_t i = 0; i < open.size; ++i)
        counts[open.positions[i]] = made.at[i];
      open.Keep(kept);
    }
  }

  const KernelJob& job_;
  const Window window_;
  Workspace& space_;
  bool drawn_[2] = {};
};
