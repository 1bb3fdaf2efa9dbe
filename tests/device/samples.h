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
constexpr int kCount = 16 * kEach + 4;

// Each of eight pairs of parameters gives plain samples and then logs. Three
// bad calls and the self-test come last.
ON_BOTH_SIDES inline double SampleNumber(int i) {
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
