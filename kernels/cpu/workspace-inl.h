// The rows that the stages of a block hand to each other.

// Too large for a caller's stack, so each thread has one on the heap.
struct Workspace {
  GAMMAD_METHOD double* of(Word word) { return words[word % kSharedWord].at; }

  // A variate takes the place of its first word, and a logarithm that of its
  // boost's.
  Row words[kSharedWord];
  Row inputs[kMostLawFields];
  Row boosts[2];  // For each part.
  Row counts;
  // Of some of a count's samples.
  struct {
    Row counts, inputs[kMostLawFields];
  } packed;
  CountTable table;
};

Workspace& OwnWorkspace() {
  struct Zeroed {
    Workspace space = {};
  };
  return PerThread<Zeroed>().space;
}
