// The other distributions beside oneMKL, and the quantile beside Boost.Math, on
// one thread. family.py has the peers that are in Python.
#include <memory>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "boost/math/special_functions/gamma.hpp"
#include "common/shared_library.h"
#include "common/status_macros.h"
#include "kernels/cpu/kernel.h"
#include "kernels/work/work.h"
#include "tests/bench/bench.h"

namespace gammad::bench {
namespace {

class MklFamily {
 public:
  MklFamily(const SharedLibrary& library, void* stream)
      : library_(library), stream_(stream) {}

  // Ours takes `values`. Theirs takes `arguments`, and the fastest of its exact
  // methods counts.
  template <typename... Arguments>
  absl::Status Add(const char* name, const std::vector<double>& values,
                   const char* symbol, const std::vector<int>& methods,
                   Arguments... arguments) {
    Work work = {.count = kThreadCount};
    GAMMAD_ASSIGN_OR_RETURN(work.distribution, DistributionNamed(name));
    work.dtype = InfoOf(work.distribution).default_dtype();
    for (size_t k = 0; k < values.size(); ++k)
      work.operands.at(k).scalar = values[k];
    const std::string rest =
        absl::StrCat("/", name, "/", absl::StrJoin(values, ","));
    AddCase("thread" + rest, kThreadCount, [job = JobFor(work)]() mutable {
      job.offset += kThreadCount;
      cpu::Fill(job, ThreadOutput());
      return absl::OkStatus();
    });

    int (*draw)(int, void*, int, void*, Arguments...) = nullptr;
    GAMMAD_RETURN_IF_ERROR(library_.Find(symbol, draw));
    std::vector<std::string> peers;
    for (const int method : methods) {
      AddCase(
          peers.emplace_back(absl::StrCat("onemkl", rest, "/", method)),
          kThreadCount, [=, stream = stream_] {
            return draw(method, stream, kThreadCount, ThreadOutput(),
                        arguments...) == 0
                       ? absl::OkStatus()
                       : absl::InternalError(absl::StrCat(symbol, " failed"));
          });
    }
    Compare("thread" + rest, peers, "at least 1; aim 3");
    return absl::OkStatus();
  }

 private:
  const SharedLibrary& library_;
  void* const stream_;
};

}  // namespace

absl::Status AddFamilyBesideMkl(const SharedLibrary& library, void* stream) {
  MklFamily family(library, stream);
  absl::Status status =
      family.Add("exponential", {1}, "vdRngExponential", {0}, 0.0, 1.0);
  status.Update(family.Add("chisquare", {5}, "vdRngChiSquare", {0}, 5));
  status.Update(
      family.Add("beta", {2.5, 1.5}, "vdRngBeta", {0}, 2.5, 1.5, 0.0, 1.0));
  status.Update(
      family.Add("beta", {0.5, 0.3}, "vdRngBeta", {0}, 0.5, 0.3, 0.0, 1.0));
  status.Update(
      family.Add("normal", {0, 1}, "vdRngGaussian", {1, 2}, 0.0, 1.0));
  status.Update(family.Add("uniform", {0, 1}, "vdRngUniform", {0}, 0.0, 1.0));
  // Its other method is a normal approximation.
  for (const double mean : {3.0, 30.0, 3000.0})
    status.Update(family.Add("poisson", {mean}, "viRngPoisson", {0}, mean));
  status.Update(family.Add("negative_binomial", {20, 0.4}, "viRngNegbinomial",
                           {0}, 20.0, 0.4));
  for (const int n : {10, 100, 1'000'000})
    status.Update(
        family.Add("binomial", {1.0 * n, 0.3}, "viRngBinomial", {0}, n, 0.3));
  return status;
}

void AddQuantileBesideBoost() {
  constexpr int kCount = 1 << 13;
  auto p = std::make_shared<std::vector<double>>();
  auto shapes = std::make_shared<std::vector<double>>();
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> unit;
  for (int i = 0; i < kCount; ++i) {
    p->push_back(unit(random));
    shapes->push_back(std::pow(10, 3 * unit(random) - 1));
  }
  const Operand array = {.form = Operand::Form::kArray};
  const KernelJob job =
      JobFor({.distribution = *FunctionNamed("gamma_quantile"),
              .operands = {array, array, Operand{1}},
              .count = kCount});
  AddCase("thread/gamma_quantile", kCount, [=] {
    cpu::Fill(job, ThreadOutput(), {p->data(), shapes->data()});
    return absl::OkStatus();
  });
  // By default it works in long double, which is several times slower.
  using InDouble = boost::math::policies::policy<
      boost::math::policies::promote_double<false>>;
  AddCase("boost/gamma_quantile", kCount, [=] {
    for (int i = 0; i < kCount; ++i)
      static_cast<double*>(ThreadOutput())[i] =
          boost::math::gamma_p_inv((*shapes)[i], (*p)[i], InDouble());
    return absl::OkStatus();
  });
  Compare("thread/gamma_quantile", {"boost/gamma_quantile"},
          "at least 4; aim 10");
}

}  // namespace gammad::bench
