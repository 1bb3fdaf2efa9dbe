// The samplers' gradients for gammad.torch, in one call on the CPU. They are
// those that _derivatives.py makes of up to thirty operators, which serve all
// other cases.

#include <cmath>
#include <numeric>

#include "absl/container/fixed_array.h"
#include "client/python/tensors.h"
#include "client/resolve.h"
#include "common/status_macros.h"
#include "engine/in_process/threads.h"
#include "engine/models/layout.h"
#include "kernels/cpu/float_mode.h"
#include "kernels/cpu/kernel.h"

namespace gammad::python {
namespace {

// Some whole rows of the samples' tensors, as f64s that stay
// in the cache.
class Piece {
 public:
  static constexpr size_t kMostArrays = 6;

  Piece(Range rows, uint32_t width, uint64_t seed)
      : rows_(rows),
        first_(rows.offset * width),
        size_(rows.count * width),
        seed_(seed),
        room_(kMostArrays * Padded(size_)),
        next_(room_.data()) {}

  size_t rows() const { return rows_.count; }
  // These two count elements.
  size_t first() const { return first_; }
  size_t size() const { return size_; }

  double* Room() { return std::exchange(next_, next_ + Padded(size_)); }

  // Between two of its rooms.
  void Exponentiate(const double* from, double* to) {
    Tape tape;
    tape.steps.push_back({{},
                          {static_cast<uint32_t>(from - room_.data()), kNoPlace,
                           kNoPlace, kNoPlace},
                          Op::kExp,
                          static_cast<uint32_t>(to - room_.data()),
                          static_cast<uint32_t>(size_),
                          kNoPlace});
    const cpu::DefaultFloatMode mode;
    cpu::Play(tape, room_.data());
  }

  double* Read(const StridedWork& tensor) {
    double* const values = Room();
    Gather(tensor, 0, first_, {values, size_});
    return values;
  }

  // It fails for one that may need a limit.
  absl::StatusOr<double*> ReadParameter(const StridedWork& tensor) {
    double* const values = Read(tensor);
    if (cpu::FirstOutside(0x1p-60, 0x1p60, {values, size_}) == size_)
      return values;
    return absl::OutOfRangeError("a parameter is extreme");
  }

  // The first operands are `arrays`. The next is the scale, which is 1 unless
  // there are rates.
  absl::StatusOr<double*> Make(const char* name, Work work,
                               std::initializer_list<const double*> arrays,
                               const double* rates = nullptr) {
    GAMMAD_ASSIGN_OR_RETURN(work.distribution, RowNamed(name));
    work.seed = seed_;
    if (InfoOf(work.distribution).kind != Kind::kFunction)
      work.offset = rows_.offset;
    const int64_t dimensions[] = {static_cast<int64_t>(work.count), work.width};
    ArrayRefs refs;
    for (size_t k = 0; k <= arrays.size(); ++k) {
      const bool scale = k == arrays.size();
      work.operands[k].scalar = 1;
      if (scale && rates == nullptr) break;
      work.operands[k].form =
          scale ? Operand::Form::kReciprocalArray : Operand::Form::kArray;
      refs[k] = {scale ? rates : arrays.begin()[k],
                 Dtype::kF64,
                 std::span(dimensions, work.width != 0 ? 2 : 1),
                 {}};
    }
    StridedWork strided = {std::move(work), {}, {}};
    GAMMAD_RETURN_IF_ERROR(Broadcast({dimensions, 1}, refs, strided));
    double* const out = Room();
    GAMMAD_RETURN_IF_ERROR(
        FillOnQueue(std::move(strided), out, {.queue = DeviceQueue::Cpu(1)}));
    return out;
  }

 private:
  const Range rows_;
  const size_t first_;
  const size_t size_;
  const uint64_t seed_;
  absl::FixedArray<double, 1024> room_;
  double* next_;
};

// A tensor's elements as the first operand, broadcast as the samples are.
StridedWork AllOf(const Tensor& tensor, const Tensor& samples) {
  StridedWork strided;
  strided.work.operands[0].form = Operand::Form::kArray;
  Raise(Broadcast(samples.dimensions, {tensor.array()}, strided));
  return strided;
}

// Whether compute(piece, a float or a double, as the dtype is) succeeds for all
// of `size` elements.
template <typename Compute>
bool InEachPiece(uint64_t size, uint32_t width, Dtype dtype, nb::handle seed,
                 Compute compute) {
  if (size == 0 || (dtype != Dtype::kF64 && dtype != Dtype::kF32)) return false;
  const uint64_t number = PyLong_AsUnsignedLongMask(seed.ptr());
  std::atomic<bool> ok = true;
  const auto one = [&](Range rows, int) {
    Piece piece(rows, width, number);
    if (ok &&
        !(dtype == Dtype::kF64 ? compute(piece, 0.0) : compute(piece, 0.0F))
             .ok())
      ok = false;
  };
  const Range all = {0, size / width};
  if (size <= kBlockSize) {
    one(all, 0);
    return ok;
  }
  // An element takes as long as some 16 samples.
  const int threads = Unwrap(ThreadsFor(16 * size, TorchThreadsFor(size)));
  Raise(Unlocked([&] {
    // A block of elements at most, in rows that the kernels take 16 at a time.
    const uint64_t rows = std::max(kBlockSize / width, 1U);
    return InPieces(all, rows < 16 ? rows : rows / 16 * 16, threads, {}, one);
  }));
  return ok;
}

// A gradient that is being made, unless it is not wanted.
struct Gradient {
  Gradient(const Tensor& like, bool wanted)
      : tensor(wanted ? like.NewEmpty(like.dimensions) : nb::none()),
        data(wanted ? Tensor(tensor).data : nullptr) {}

  nb::object tensor;
  void* data;
};

// These two give what a Function's `backward` returns, or None. Here each step
// rounds to the tensors' dtype, as the operators do.
nb::object PullGamma(nb::handle vector, nb::handle a, nb::handle rate,
                     bool of_a, bool of_rate, nb::handle seed, bool log,
                     bool clamp) {
  const Tensor views[] = {Tensor(vector), Tensor(a), Tensor(rate)};
  const Dtype dtype = views[0].dtype;
  if (views[1].dtype != dtype || views[2].dtype != dtype) return nb::none();
  const Gradient by_a(views[0], of_a);
  const Gradient by_rate(views[0], of_rate);
  const StridedWork tensors[] = {AllOf(views[0], views[0]),
                                 AllOf(views[1], views[0]),
                                 AllOf(views[2], views[0])};
  const auto compute = [&]<typename T>(Piece& piece, T) -> absl::Status {
    const double* const outer = piece.Read(tensors[0]);
    GAMMAD_ASSIGN_OR_RETURN(double* shapes, piece.ReadParameter(tensors[1]));
    GAMMAD_ASSIGN_OR_RETURN(double* rates, piece.ReadParameter(tensors[2]));
    const Work work = {.count = piece.size(), .log = log};
    Work samples = work;
    if (clamp && !log) samples.floor = ClampedFloor(dtype);
    GAMMAD_ASSIGN_OR_RETURN(double* x,
                            piece.Make("gamma", samples, {shapes}, rates));
    for (size_t i = 0; i < piece.size(); ++i) x[i] = static_cast<T>(x[i]);
    if (of_a) {
      T* const to = static_cast<T*>(by_a.data) + piece.first();
      GAMMAD_ASSIGN_OR_RETURN(
          const double* slopes,
          piece.Make("gamma_shape_gradient", work, {x, shapes}, rates));
      for (size_t i = 0; i < piece.size(); ++i)
        to[i] = static_cast<T>(outer[i]) * static_cast<T>(slopes[i]);
    }
    if (of_rate) {
      T* const to = static_cast<T*>(by_rate.data) + piece.first();
      for (size_t i = 0; i < piece.size(); ++i)
        to[i] = -(static_cast<T>(outer[i]) * static_cast<T>(log ? 1 : x[i])) /
                static_cast<T>(rates[i]);
    }
    return absl::OkStatus();
  };
  if (!InEachPiece(tensors[0].work.count, 1, dtype, seed, compute))
    return nb::none();
  return nb::make_tuple(nb::none(), by_a.tensor, by_rate.tensor);
}

// d log x[k] / d alpha[j] is ([k == j] - x[j]) slopes[j]. It overwrites the
// weights.
template <typename T>
void PullRow(size_t width, bool log, const double* logs, const double* slopes,
             double* weights, const double* shares, T* out) {
  // To subtract the term of the largest share would cancel. A branch on that
  // could not be predicted.
  constexpr double kTop = -0.5;
  double all = 0;
  double lesser = 0;
  for (size_t k = 0; k < width; ++k) {
    if (!log) weights[k] *= shares[k];
    all += weights[k];
    lesser += std::array{weights[k], 0.0}[logs[k] > kTop];
  }
  for (size_t k = 0; k < width; ++k) {
    const double rest =
        logs[k] > -0x1p-6 ? -std::expm1(logs[k]) : 1 - shares[k];
    const double others = std::array{all - weights[k], lesser}[logs[k] > kTop];
    out[k] = static_cast<T>(std::min(slopes[k], kLargestF64) *
                            (weights[k] * rest - shares[k] * others));
  }
}

nb::object PullDirichlet(nb::handle vector, nb::handle alpha, nb::handle seed,
                         bool log, bool clamp) {
  const Tensor views[] = {Tensor(vector), Tensor(alpha)};
  const Tensor& like = views[0];
  const Gradient by_alpha(like, true);
  const auto width = static_cast<uint32_t>(like.dimensions.back());
  const StridedWork tensors[] = {AllOf(views[0], views[0]),
                                 AllOf(views[1], views[0])};
  const auto compute = [&]<typename T>(Piece& piece, T) -> absl::Status {
    const size_t rows = piece.rows();
    double* const weights = piece.Read(tensors[0]);
    GAMMAD_ASSIGN_OR_RETURN(double* alphas, piece.ReadParameter(tensors[1]));
    GAMMAD_ASSIGN_OR_RETURN(
        double* logs,
        piece.Make("dirichlet", {.count = rows, .log = true, .width = width},
                   {alphas}));
    // First the rows' sums, and then the logs of the gammas behind the rows.
    double* const gammas = piece.Room();
    for (size_t row = 0; row < rows; ++row)
      gammas[row] = std::accumulate(alphas + row * width,
                                    alphas + (row + 1) * width, 0.0);
    GAMMAD_ASSIGN_OR_RETURN(
        const double* totals,
        piece.Make("gamma", {.count = rows, .log = true}, {gammas}));
    const double floor =
        clamp && !log ? std::log(*ClampedFloor(like.dtype)) : -kInfiniteF64;
    for (size_t row = 0, i = 0; row < rows; ++row) {
      for (; i < (row + 1) * width; ++i) {
        gammas[i] = logs[i] < floor ? floor : logs[i] + totals[row];
        logs[i] = std::max(logs[i], floor);
      }
    }
    GAMMAD_ASSIGN_OR_RETURN(
        const double* slopes,
        piece.Make("gamma_shape_gradient", {.count = piece.size(), .log = true},
                   {gammas, alphas}));
    double* const shares = gammas;
    piece.Exponentiate(logs, shares);
    for (size_t i = 0; i < piece.size(); i += width)
      PullRow(width, log, logs + i, slopes + i, weights + i, shares + i,
              static_cast<T*>(by_alpha.data) + piece.first() + i);
    return absl::OkStatus();
  };
  if (!InEachPiece(tensors[1].work.count, width, like.dtype, seed, compute))
    return nb::none();
  return nb::make_tuple(nb::none(), by_alpha.tensor);
}

}  // namespace

void DefinePullback(nb::module_& module) {
  module.def("pull_gamma", OrNone(PullGamma));
  module.def("pull_dirichlet", OrNone(PullDirichlet));
}

}  // namespace gammad::python
