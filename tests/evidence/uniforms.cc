// gammad_uniforms SHAPE SEED STREAMS
// Writes 32-bit words until its reader leaves: samples mapped through the exact
// CDF, from streams 0 to STREAMS - 1 in turn.

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

#include "absl/strings/numbers.h"
#include "boost/math/special_functions/gamma.hpp"
#include "kernels/cpu/kernel.h"
#include "kernels/work/work.h"
#include "tests/support/gamma_spec.h"

namespace gammad {
namespace {

// Boost's CDF would take a day over dieharder's 6e10 words, so this joins its
// values and slopes by cubics.
class Cdf {
 public:
  explicit Cdf(double shape) : shape_(shape) {
    for (uint64_t i = PieceOf(0x1p-32); i <= PieceOf(256); ++i) {
      knots_.push_back({boost::math::gamma_p(shape, StartOf(i)),
                        boost::math::gamma_p_derivative(shape, StartOf(i))});
    }
  }

  double operator()(double x) const {
    const uint64_t piece = PieceOf(x);
    const uint64_t at = piece - PieceOf(0x1p-32);
    if (at >= knots_.size() - 1) return boost::math::gamma_p(shape_, x);
    const Knot& a = knots_[at];
    const Knot& b = knots_[at + 1];
    const double width = StartOf(piece + 1) - StartOf(piece);
    const double t = (x - StartOf(piece)) / width;
    const double rise = b.value - a.value;
    const double bend =
        (1 - t) * (a.slope * width - rise) - t * (b.slope * width - rise);
    return a.value + t * (rise + (1 - t) * bend);
  }

 private:
  struct Knot {
    double value;
    double slope;
  };

  // 1,024 pieces to each power of two.
  static uint64_t PieceOf(double x) { return std::bit_cast<uint64_t>(x) >> 42; }
  static double StartOf(uint64_t piece) {
    return std::bit_cast<double>(piece << 42);
  }

  double shape_;
  std::vector<Knot> knots_;
};

int Write(double shape, uint64_t seed, uint64_t streams) {
  const Cdf cdf(shape);
  std::vector<double> samples(kBlockSize);
  std::vector<uint32_t> words(kBlockSize * streams);
  for (uint64_t offset = 0;; offset += kBlockSize) {
    for (uint64_t stream = 0; stream < streams; ++stream) {
      cpu::Fill(GammaJob({shape, 1, seed, stream, offset, kBlockSize}),
                samples.data());
      if (std::abs(cdf(samples[0]) - boost::math::gamma_p(shape, samples[0])) >
          0x1p-38) {
        std::fputs("the CDF's table is too coarse for this shape\n", stderr);
        return 1;
      }
      for (size_t i = 0; i < kBlockSize; ++i) {
        words[i * streams + stream] = static_cast<uint32_t>(
            std::min(cdf(samples[i]) * 0x1p32, 0x1p32 - 1));
      }
    }
    if (std::fwrite(words.data(), words.size() * 4, 1, stdout) != 1) return 0;
  }
}

}  // namespace
}  // namespace gammad

// NOLINTNEXTLINE(bugprone-exception-escape): Boost throws only on bad shapes.
int main(int argc, char** argv) {
  double shape = 0;
  uint64_t seed = 0;
  uint64_t streams = 0;
  if (argc == 4 && absl::SimpleAtod(argv[1], &shape) && shape >= 0.05 &&
      shape <= 20 && absl::SimpleAtoi(argv[2], &seed) &&
      absl::SimpleAtoi(argv[3], &streams) && streams >= 1 && streams <= 4096) {
    return gammad::Write(shape, seed, streams);
  }
  std::fputs(
      "usage: gammad_uniforms SHAPE SEED STREAMS\n"
      "SHAPE is from 0.05 to 20, and STREAMS from 1 to 4096.\n",
      stderr);
  return 2;
}
