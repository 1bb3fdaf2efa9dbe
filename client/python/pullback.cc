// The samplers' gradients for gammad.torch, in one call on the CPU. They are
// those that _derivatives.py makes of up to thirty operators, which serve all
// other cases.

#include <cmath>
#include <limits>
#include <numeric>

#include "absl/container/fixed_array.h"
#include "client/python/tensors.h"
#include "client/resolve.h"
#include "common/status_macros.h"
#include "kernels/cpu/kernel.h"

namespace gammad::python {
namespace {

// Works on f64 copies of tensors that have the same dimensions.
class Pullback {
 public:
  // It has room for `arrays` of them.
  Pullback(const Array& like, size_t arrays, nb::handle seed, int threads)
      : dimensions_(like.dimensions),
        size_(Unwrap(CountOf(dimensions_))),
        seed_(PyLong_AsUnsignedLongMask(seed.ptr())),
        threads_(threads),
        room_(arrays * size_),
        next_(room_.data()) {}

  size_t size() const { return size_; }
  double* Room() { return std::exchange(next_, next_ + size_); }

  absl::StatusOr<double*> Read(const Array& array) {
    const Work any = {.operands = {Operand{0, Operand::Form::kArray}}};
    GAMMAD_ASSIGN_OR_RETURN(const StridedWork strided,
                            Broadcast(any, dimensions_, {&array}));
    double* const values = Room();
    Gather(strided, 0, 0, {values, size_});
    return values;
  }

  // It fails for one that may need a limit.
  absl::StatusOr<double*> ReadParameter(const Array& array) {
    GAMMAD_ASSIGN_OR_RETURN(double* const values, Read(array));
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
    GAMMAD_RETURN_IF_ERROR(FillOnQueue(std::move(strided), out,
                                       {.queue = DeviceQueue::Cpu(threads_)}));
    return out;
  }

  // Whether compute(a float or a double, as the dtype is) succeeds.
  template <typename Compute>
  bool Run(Dtype dtype, Compute compute) const {
    const auto run = [&] {
      return (dtype == Dtype::kF64 ? compute(0.0) : compute(0.0F)).ok();
    };
    if (size_ == 0 || (dtype != Dtype::kF64 && dtype != Dtype::kF32))
      return false;
    return size_ <= 1024 ? run() : Unlocked(run);
  }

 private:
  const std::vector<int64_t>& dimensions_;
  const size_t size_;
  const uint64_t seed_;
  const int threads_;
  absl::FixedArray<double, 512> room_;
  double* next_;
};

// The values of a dense tensor, or null for None.
void* ResultIn(nb::handle tensor) {
  if (tensor.is_none()) return nullptr;
  return const_cast<void*>(ViewOfTensor(tensor).array.data);
}

// Each step rounds to the tensors' dtype, as the operators do.
bool PullGamma(nb::handle vector, nb::handle a, nb::handle rate,
               nb::handle by_a, nb::handle by_rate, nb::handle seed, bool log,
               bool clamp, int threads) {
  const View views[] = {ViewOfTensor(vector), ViewOfTensor(a),
                        ViewOfTensor(rate)};
  const Dtype dtype = views[0].array.dtype;
  if (views[1].array.dtype != dtype || views[2].array.dtype != dtype)
    return false;
  void* const results[] = {ResultIn(by_a), ResultIn(by_rate)};
  Pullback pull(views[0].array, 5, seed, threads);
  return pull.Run(dtype, [&]<typename T>(T) -> absl::Status {
    GAMMAD_ASSIGN_OR_RETURN(const double* outer, pull.Read(views[0].array));
    GAMMAD_ASSIGN_OR_RETURN(double* shapes, pull.ReadParameter(views[1].array));
    GAMMAD_ASSIGN_OR_RETURN(double* rates, pull.ReadParameter(views[2].array));
    const Work work = {.count = pull.size(), .log = log};
    Work samples = work;
    if (clamp && !log) samples.floor = std::numeric_limits<T>::min();
    GAMMAD_ASSIGN_OR_RETURN(double* x,
                            pull.Make("gamma", samples, {shapes}, rates));
    for (size_t i = 0; i < pull.size(); ++i) x[i] = static_cast<T>(x[i]);
    if (T* const to = static_cast<T*>(results[0])) {
      GAMMAD_ASSIGN_OR_RETURN(
          const double* slopes,
          pull.Make("gamma_shape_gradient", work, {x, shapes}, rates));
      for (size_t i = 0; i < pull.size(); ++i)
        to[i] = static_cast<T>(outer[i]) * static_cast<T>(slopes[i]);
    }
    if (T* const to = static_cast<T*>(results[1])) {
      for (size_t i = 0; i < pull.size(); ++i)
        to[i] = -(static_cast<T>(outer[i]) * static_cast<T>(log ? 1 : x[i])) /
                static_cast<T>(rates[i]);
    }
    return absl::OkStatus();
  });
}

// d log x[k] / d alpha[j] is ([k == j] - x[j]) slopes[j]. It overwrites the
// weights and the shares.
template <typename T>
void PullRow(size_t width, bool log, const double* logs, const double* slopes,
             double* weights, double* shares, T* out) {
  // To subtract the term of the largest share would cancel.
  constexpr double kTop = -0.5;
  double all = 0;
  double lesser = 0;
  for (size_t k = 0; k < width; ++k) {
    shares[k] = std::exp(logs[k]);
    if (!log) weights[k] *= shares[k];
    all += weights[k];
    lesser += logs[k] > kTop ? 0 : weights[k];
  }
  for (size_t k = 0; k < width; ++k) {
    const double rest =
        logs[k] > -0x1p-6 ? -std::expm1(logs[k]) : 1 - shares[k];
    const double others = logs[k] > kTop ? lesser : all - weights[k];
    out[k] = static_cast<T>(std::min(slopes[k], kLargestF64) *
                            (weights[k] * rest - shares[k] * others));
  }
}

bool PullDirichlet(nb::handle vector, nb::handle alpha, nb::handle by_alpha,
                   nb::handle seed, bool log, bool clamp, int threads) {
  const View views[] = {ViewOfTensor(vector), ViewOfTensor(alpha)};
  const Array& like = views[1].array;
  void* const result = ResultIn(by_alpha);
  Pullback pull(like, 6, seed, threads);
  return pull.Run(like.dtype, [&]<typename T>(T) -> absl::Status {
    const auto width = static_cast<uint32_t>(like.dimensions.back());
    const size_t rows = pull.size() / width;
    GAMMAD_ASSIGN_OR_RETURN(double* weights, pull.Read(views[0].array));
    GAMMAD_ASSIGN_OR_RETURN(double* alphas, pull.ReadParameter(like));
    GAMMAD_ASSIGN_OR_RETURN(
        double* logs,
        pull.Make("dirichlet", {.count = rows, .log = true, .width = width},
                  {alphas}));
    // First the rows' sums, and then the logs of the gammas behind the rows.
    double* const gammas = pull.Room();
    for (size_t row = 0; row < rows; ++row)
      gammas[row] = std::accumulate(alphas + row * width,
                                    alphas + (row + 1) * width, 0.0);
    GAMMAD_ASSIGN_OR_RETURN(
        const double* totals,
        pull.Make("gamma", {.count = rows, .log = true}, {gammas}));
    const double floor = clamp && !log
                             ? std::log(double{std::numeric_limits<T>::min()})
                             : -kInfiniteF64;
    for (size_t row = 0, i = 0; row < rows; ++row) {
      for (; i < (row + 1) * width; ++i) {
        gammas[i] = logs[i] < floor ? floor : logs[i] + totals[row];
        logs[i] = std::max(logs[i], floor);
      }
    }
    GAMMAD_ASSIGN_OR_RETURN(
        const double* slopes,
        pull.Make("gamma_shape_gradient", {.count = pull.size(), .log = true},
                  {gammas, alphas}));
    for (size_t i = 0; i < pull.size(); i += width)
      PullRow(width, log, logs + i, slopes + i, weights + i, gammas + i,
              static_cast<T*>(result) + i);
    return absl::OkStatus();
  });
}

}  // namespace

void DefinePullback(nb::module_& module) {
  const auto any = nb::arg();
  const auto or_none = nb::arg().none();
  module.def("pull_gamma", PullGamma, any, any, any, or_none, or_none, any, any,
             any, any);
  module.def("pull_dirichlet", PullDirichlet);
}

}  // namespace gammad::python
