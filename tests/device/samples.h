// What the device header's test programs make. Each writes its samples to its
// standard output, for cases.py to compare with the library's.
#ifndef GAMMAD_TESTS_DEVICE_SAMPLES_H_
#define GAMMAD_TESTS_DEVICE_SAMPLES_H_

#include <cstdint>
#include <cstdio>
#include <gammad/device.hpp>

#if defined(__CUDACC__) || defined(__HIP__)
#define ON_BOTH_SIDES __attribute__((host, device))
#else
#define ON_BOTH_SIDES
#endif

constexpr int kEach = 50'000;
constexpr int kGammas = 16 * kEach + 4;
constexpr int kOfEachOther = 1000;
constexpr int kOthers = 25;
constexpr int kCount = kGammas + kOthers * kOfEachOther;

// In the order of device_cases.py.
ON_BOTH_SIDES inline double OtherNumber(int which, unsigned i) {
  namespace d = gammad::device;
  const d::Sequence s(5, 6);
  // The test of nvcc's code allows no plain sum or product of doubles, and
  // fast math would make a quotient approximate.
  const double x = static_cast<float>(2 * i + 1) * 0x1p-11F;
  const double y = static_cast<float>(2 * i + 1) * 0x1p-5F;
  const double alpha[] = {0.001, 2, 0, 0.5};
  double row[4] = {};
  switch (which) {
    case 0:
      return s.Exponential(i, 3);
    case 1:
      return s.LogChisquare(i, 0.7);
    case 2:
      return s.InverseGamma(i, 2.5, 3);
    case 3:
      return s.Beta(i, d::PreparedBeta(0.001, 0.002));
    case 4:
      return s.LogBeta(i, 2.5, x);
    case 5:
      return s.StandardT(i, 3);
    case 6:
      return s.F(i, 5, 1.5);
    case 7:
      return s.Normal(i, -2, 3);
    case 8:
      return s.Uniform(i, -1, 2);
    case 9:
      return static_cast<double>(s.Poisson(i, y));
    case 10:
      return static_cast<double>(s.NegativeBinomial(i, 2.5, x));
    case 11:
      return s.NoncentralChisquare(i, 0.7, y);
    case 12:
      return s.CompoundPoissonGamma(i, 2, 0.5, 3);
    case 13:
      return s.TruncatedGamma(i, y, 1, 30, 3);
    case 14:
    case 15:
      s.Dirichlet(i, alpha, 4, row, which == 15);
      return row[which == 15 ? 0 : 3];
    case 16:
      return d::GammaCdf(y, 20, 2, true, true);
    case 17:
      return d::GammaQuantile(x, 0.3, 2);
    case 18:
      return d::GammaShapeGradient(y, 2.5);
    case 19:
      return d::DirichletGradient(-x, 0.5, 2.5);
    case 20:
      return static_cast<double>(s.Poisson(i, i % 2 == 0 ? -1 : 1e19));
    case 21:
      return static_cast<double>(s.Binomial(i, i, x));
    case 22: {
      const double pvals[] = {0.25, 0, 0.7, 0.05};
      std::int64_t counts[4];  // Zeroed, it would need memory on an AMD GPU.
      s.Multinomial(i, i, pvals, 4, counts);
      return static_cast<double>(counts[2]);
    }
    case 23:
      return static_cast<double>(
          i % 2 == 0 ? s.Binomial(i, 2.5, 0.5)
                     : s.Binomial(i, (std::int64_t{1} << 53) + 1, 0.5));
    default:
      return s.TruncatedGamma(i, 1, 2, 2);
  }
}

// Each of eight pairs of parameters gives plain samples and then logs. Three
// bad calls and the self-test follow, and then the other distributions and the
// functions.
ON_BOTH_SIDES inline double SampleNumber(int i) {
  if (i >= kGammas)
    return OtherNumber((i - kGammas) / kOfEachOther,
                       static_cast<unsigned>((i - kGammas) % kOfEachOther));
  const gammad::device::Sequence sequence(0xFEDCBA9876543210, 77);
  const double shapes[] = {0.001, 0.3, 0.999, 1, 2.3335, 300, 1e-310, 2};
  const double scales[] = {1, 1e-300, 7, 1, 0.1, 1, 1, 1e-312};
  const int pair = i / kEach / 2;
  const std::uint64_t index =
      (std::uint64_t{1} << 32) - 1000 + static_cast<unsigned>(i);
  switch (i - 16 * kEach) {
    case 0:
      return sequence.Gamma(0, -1.0);
    case 1:
      return sequence.Gamma(0, 1.0, 0.0);
    case 2:
      return sequence.Gamma(std::uint64_t{1} << 56, 1.0);
    case 3:
      return gammad::device::SelfTest() ? 1 : 0;
    default:
      break;
  }
  if (i / kEach % 2 == 1)
    return sequence.LogGamma(index, shapes[pair], scales[pair]);
  return sequence.Gamma(
      index, gammad::device::PreparedGamma(shapes[pair], scales[pair]));
}

inline int Write(const double* samples) {
  return std::fwrite(samples, sizeof(double), kCount, stdout) == kCount ? 0 : 1;
}

#endif  // GAMMAD_TESTS_DEVICE_SAMPLES_H_
