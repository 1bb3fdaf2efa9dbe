// The loops that cross_compiled.py times. Each makes `size` samples `repeats`
// times, and returns 0 unless it fails. The function's first parameter is a[0],
// or with `each` a[i]. Any second one is 2.

#include <array>
#include <random>

#include "gammad/family.h"
#include "gammad/gammad.h"
#include "gammad/rng.h"

namespace gammad::bench {
namespace {

struct CrossFunction {
  const char* name;
  const char* first;
  const char* second;
};

constexpr std::array<CrossFunction, 9> kCrossFunctions = {
    {{"gamma", "shape", "scale"},
     {"beta", "a", "b"},
     {"normal", "loc", "scale"},
     {"poisson", "lam", nullptr},
     {"exponential", "scale", nullptr},
     {"chisquare", "df", nullptr},
     {"standard_t", "df", nullptr},
     {"f", "dfnum", "dfden"},
     {"uniform", "high", nullptr}}};

struct StandardBeta {
  explicit StandardBeta(double a) : first(a) {}
  double operator()(std::mt19937_64& engine) {
    const double x = first(engine);
    return x / (x + second(engine));
  }

  std::gamma_distribution<double> first;
  std::gamma_distribution<double> second{2};
};

}  // namespace

extern "C" int InRandom(int64_t function, int64_t each, int64_t size,
                        int64_t repeats, const double* a, double* out) {
  static std::mt19937_64 engine(1);
  const auto loop = [&](auto make) {
    auto distribution = make(a[0]);
    for (int64_t call = 0; call < repeats; ++call) {
      for (int64_t i = 0; i < size; ++i)
        out[i] = each != 0 ? make(a[i])(engine) : distribution(engine);
      asm volatile("" ::: "memory");
    }
    return 0;
  };
  switch (function) {
    case 0:
      return loop([](double x) { return std::gamma_distribution(x, 2.0); });
    case 1:
      return loop([](double x) { return StandardBeta(x); });
    case 2:
      return loop([](double x) { return std::normal_distribution(x, 2.0); });
    case 3:
      return loop([](double x) { return std::poisson_distribution<>(x); });
    case 4:
      return loop(
          [](double x) { return std::exponential_distribution(1 / x); });
    case 5:
      return loop([](double x) { return std::chi_squared_distribution(x); });
    case 6:
      return loop([](double x) { return std::student_t_distribution(x); });
    case 7:
      return loop([](double x) { return std::fisher_f_distribution(x, 2.0); });
    default:
      return loop(
          [](double x) { return std::uniform_real_distribution(0.0, x); });
  }
}

extern "C" int InCpp(int64_t function, int64_t each, int64_t size,
                     int64_t repeats, const double* a, double* out) {
  static Rng rng = DefaultRng(1);
  const auto& [name, first, second] = kCrossFunctions.at(function);
  const Value value = each != 0 ? Value(ArrayOf(a, size)) : Value(a[0]);
  Distribution distribution = {name, {value.As(first)}};
  if (second != nullptr) distribution.arguments.emplace_back(second, 2);
  const FillOptions one_thread = {.queue = DeviceQueue::Cpu(1)};
  bool ok = true;
  for (int64_t call = 0; ok && call < repeats; ++call) {
    if (size > 1) {
      ok = rng.Fill(distribution, std::span(out, size), one_thread).ok();
    } else {
      ok = (function == 0 ? rng.Next(Gamma{a[0], 2}) : rng.Next(distribution))
               .ok();
    }
  }
  return ok ? 0 : 1;
}

extern "C" int InC(int64_t function, int64_t each, int64_t size,
                   int64_t repeats, const double* a, double* out) {
  const auto& [name, first, second] = kCrossFunctions.at(function);
  gammad_set_num_threads(1);
  gammad_generator* rng = nullptr;
  gammad_request* const request = gammad_request_new();
  int code = gammad_default_rng(1, 0, &rng);
  code |= gammad_set_distribution(request, name);
  code |= each != 0 ? gammad_set_parameter_array(request, first, a, size)
                    : gammad_set_parameter(request, first, a[0]);
  if (second != nullptr) code |= gammad_set_parameter(request, second, 2);
  for (int64_t call = 0; code == 0 && call < repeats; ++call) {
    code = size == 1 && function == 0
               ? gammad_next_with_scale(rng, a[0], 2, out)
               : gammad_generator_fill(rng, request, out, size);
  }
  gammad_request_free(request);
  gammad_generator_free(rng);
  return code;
}

}  // namespace gammad::bench
