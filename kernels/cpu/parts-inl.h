// Makes one part of every sample of a block. Each function starts from what is
// in a Workspace, and leaves its results there.

// Shapes of which only d is stored. The division for c then overlaps other
// work.
struct StoredShapes {
  GAMMAD_METHOD static GammaShape Of(F64 d) { return {d, SpreadOf(d), 0.0}; }
  GAMMAD_METHOD GammaShape At(uint32_t i) const { return Of(Load(d + i)); }
  GAMMAD_METHOD GammaShape Gather(const List& list, uint32_t i) const {
    return Of(GatherAt(d, list, i));
  }
  template <typename Use>
  GAMMAD_METHOD static void WithCube(Use use) {
    use(CubeTag<Cube::kEither>());
  }

  const double* d;
};

// What a stage of plain-inl.h has asked for.
struct PartRequest {
  enum class Kind { kNone, kUnit, kNormal, kGamma, kPoisson, kBinomial };

  Kind kind = Kind::kNone;
  GammaWords words = {};
  bool boosts = false;
};

class PartMaker {
 public:
  GAMMAD_METHOD PartMaker(const KernelJob& job, Window window, Workspace& space,
                          double* counts)
      : job_(job), window_(window), space_(space), counts_(counts) {}

  // Position i has its inputs at i & varied.
  HWY_NOINLINE void Make(const PartRequest& request, uint32_t varied) {
    using Kind = PartRequest::Kind;
    const GammaWords& words = request.words;
    const PartDraws draws(job_, window_, words.part);
    if (request.kind == Kind::kNone) return;
    if (request.kind == Kind::kPoisson)
      return CountMaker<PoissonMean>(draws, window_, varied, space_, counts_)
          .Run();
    if (request.kind == Kind::kBinomial)
      return CountMaker<BinomialLaw>(draws, window_, varied, space_, counts_)
          .Run();
    double* const firsts = Drawn(words.first);
    if (request.kind == Kind::kNormal) MakeNormals(draws, firsts);
    if (request.kind != Kind::kGamma) return;
    const double* const d = space_.inputs[0].at;
    if (varied != 0) {
      MakeCandidates(draws, window_, StoredShapes{d}, firsts);
    } else {
      MakeCandidates(draws, window_,
                     SameParams({*d, one::SpreadOf(*d), 0, 1, 1, 0}), firsts);
    }
    if (request.boosts) TakeLogs(window_, Drawn(words.boost));
  }

 private:
  double* Drawn(Word word) {
    if (word >= kSharedWord) {
      DrawShared({job_, window_}, window_, word - kSharedWord, space_.of(word));
    } else if (const uint32_t draw = word / 2;
               !std::exchange(drawn_[draw], true)) {
      DrawOwn({job_, window_}, window_, draw, space_.words[2 * draw].at,
              space_.words[2 * draw + 1].at);
    }
    return space_.of(word);
  }

  HWY_NOINLINE void MakeNormals(const PartDraws& draws,
                                double* HWY_RESTRICT block) const {
    List open;
    ListUnless(window_.begin, window_.end, open, [&](uint32_t i) GAMMAD_INLINE {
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

  const KernelJob& job_;
  const Window window_;
  Workspace& space_;
  double* const counts_;
  bool drawn_[2] = {};
};
