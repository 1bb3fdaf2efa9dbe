// The engine in the caller's own process, with the daemon's bits and no daemon:
//
//   gammad::Rng rng = gammad::DefaultRng(42);
//   rng.Fill({.shape = 2.5, .rate = 3}, std::span(on_host));
//   rng.Fill({.shape = 2.5, .rate = 3}, std::span(on_gpu, count),
//            {.queue = gammad::DeviceQueue::Cuda(stream)});
#ifndef GAMMAD_INCLUDE_GAMMAD_RNG_H_
#define GAMMAD_INCLUDE_GAMMAD_RNG_H_

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gammad/array.h"
#include "gammad/device_queue.h"
#include "gammad/position.h"
#include "gammad/request.h"
#include "gammad/results.h"
#include "gammad/shared_offset.h"

namespace gammad {

// Gamma's parameters, as in a Request.
struct Gamma {
  bool operator==(const Gamma&) const = default;

  double shape = 1;
  std::optional<double> scale = std::nullopt;
  std::optional<double> rate = std::nullopt;
  bool log = false;
};

// How to summarize samples.
struct SummaryOptions {
  // It names the device. The work runs beside that queue and not in it, and the
  // call waits for the result.
  DeviceQueue queue = {};
  std::optional<Dtype> dtype = std::nullopt;  // As in Samples.
  bool log = false;
  Progress progress = nullptr;
};

// Takes the samples of one sequence in turn, whatever their distributions and
// devices. A call that fails takes none, unless another thread has drawn
// meanwhile. Thread-safe. On the CPU it takes no lock, so it also works in a
// forked child.
//
// One that nobody has seeded takes a fresh seed in each forked child and in
// each copy, and so do those that it has spawned. A copy of a seeded one goes
// on with the same samples as the original: use Spawn for independent ones.
class Rng {
 public:
  explicit Rng(const Position& start) : Rng(start, true) {}

  Rng(const Rng& other);
  Rng(Rng&& other) noexcept : Rng(other.position(), other.seeded_) {}
  Rng& operator=(Rng other) noexcept;

  bool seeded() const { return seeded_; }

  // Of the next sample.
  Position position() const {
    // In this order, it never names samples of a stream that has been left.
    const uint64_t offset = offset_.value();
    return {seeded_ ? seed_ : seed_ ^ process_salt_, stream_, offset,
            algorithm_};
  }

  // Generators that are independent of this one and of each other. Each uses up
  // one of this one's indices.
  absl::StatusOr<std::vector<Rng>> Spawn(uint64_t count);

  // Takes `count` samples for some other use, and says where they start.
  [[gnu::always_inline]] absl::StatusOr<Position> Skip(uint64_t count) {
    Position first;
    if (TrySkip(count, first)) [[likely]]
      return first;
    return WhyNoSkip(first.offset, count);
  }

  // The same, but it returns use(where they start), which is a Status or a
  // StatusOr, and gives them back if that fails or throws. With
  // `rest_of_stream`, no later sample of their stream is handed out either: the
  // generator goes on in another.
  template <typename Function>
  auto Take(uint64_t count, Function use, bool rest_of_stream = false) {
    using Result = decltype(use(Position()));
    Loan loan(*this, count, rest_of_stream);
    Result result =
        loan.first.ok() ? use(*loan.first) : Result(loan.first.status());
    loan.kept = result.ok();
    return result;
  }

  // One sample, on the CPU.
  absl::StatusOr<double> Next(const Gamma& gamma);
  absl::StatusOr<double> Next(const Distribution& distribution,
                              bool log = false);

  // On a GPU, this adds a launch to the queue and returns without waiting. The
  // exception is a distribution's first use there: see Prepare. For whole rows,
  // the width is the last of `out`'s dimensions, or divides its only one.
  absl::Status Fill(const Distribution& distribution, const Output& out,
                    const FillOptions& options = {});

  // The same for doubles, floats or int64_t. Rows lie one after another.
  template <typename T, size_t kExtent>
  absl::Status Fill(const Distribution& distribution, std::span<T, kExtent> out,
                    const FillOptions& options = {}) {
    return Fill(distribution, OutputOf(out.data(), out.size()), options);
  }

  template <typename T, size_t kExtent>
  absl::Status Fill(const Gamma& gamma, std::span<T, kExtent> out,
                    FillOptions options = {}) {
    options.log = options.log || gamma.log;
    return Fill(Named(gamma), out, options);
  }

  // The moments of the next `count` samples, which are never stored.
  absl::StatusOr<MomentsResult> Moments(const Distribution& distribution,
                                        uint64_t count,
                                        const SummaryOptions& options = {});

  // Their counts between 2 to 4,097 increasing edges.
  absl::StatusOr<HistogramResult> Histogram(const Distribution& distribution,
                                            uint64_t count,
                                            std::vector<double> edges,
                                            const SummaryOptions& options = {});

  // Their exact quantiles and expected shortfalls.
  absl::StatusOr<QuantilesResult> Quantiles(const Distribution& distribution,
                                            uint64_t count,
                                            std::vector<double> probabilities,
                                            const SummaryOptions& options = {});

 private:
  friend class Generator;
  friend class NamedSample;
  friend class Sequence;
  friend Rng DefaultRng(std::optional<uint64_t> seed, uint64_t stream);

  struct Loan {
    Loan(Rng& rng, uint64_t count, bool rest_of_stream);
    ~Loan();

    Rng& rng;
    const uint64_t count;
    const std::optional<uint64_t> left_stream;
    absl::StatusOr<Position> first;
    bool kept = false;
  };

  Rng(const Position& start, bool seeded) noexcept;

  static Distribution Named(const Gamma& gamma);

  // Skip, but false in the place of an error. It leaves in `first` where it
  // was.
  [[gnu::always_inline]] bool TrySkip(uint64_t count, Position& first) {
    constexpr uint64_t kEnd = uint64_t{1} << 56;
    do {
      first = position();
      if (algorithm_ != kAlgorithmVersion || first.offset > kEnd ||
          count > kEnd - first.offset)
        return false;
    } while (!offset_.Move(first.offset, first.offset + count));
    return true;
  }

  absl::Status WhyNoSkip(uint64_t offset, uint64_t count) const;

  // It changes in each forked child, and with it every seed that nobody chose.
  static uint64_t process_salt_;

  uint64_t seed_;  // Unless it is seeded, the process's salt is mixed in.
  std::atomic<uint64_t> stream_;
  SharedOffset offset_;
  uint32_t algorithm_;
  bool seeded_;
};

// A generator at the start of a sequence, with a seed from the system if none
// is given. Two with the same seed and stream use the same random bits, even
// for different parameters. So share one, or Spawn, or give each rank its own
// stream.
Rng DefaultRng(std::optional<uint64_t> seed = std::nullopt,
               uint64_t stream = 0);

// Loads the kernels of these distributions or functions on the queue's device,
// and has it prove itself against known answers. That waits, on a stream of the
// engine's own. Without this call it happens at first use, even during a
// graph's capture. Wrong bits give DATA_LOSS, then and at every later use.
absl::Status Prepare(const DeviceQueue& queue,
                     const std::vector<std::string>& distributions = {"gamma"});

// Frees the engine's kernels and memory in the queue's context. Its launches
// there must have finished, and no graph may hold one.
absl::Status Release(const DeviceQueue& queue);

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_RNG_H_
