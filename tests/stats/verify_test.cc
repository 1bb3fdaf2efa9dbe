// Each check of a verification rejects a sampler that is wrong in its way.

#include "stats/verify.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "stats/moment_checks.h"
#include "tests/support/testing.h"

namespace gammad::stats {
namespace {

using Values = std::vector<double>;
using Sampler = std::function<Values(const Spec&)>;

Values Exact(Spec spec) {
  spec.dtype = Dtype::kF64;
  Values values(spec.count);
  cpu::Fill(GammaJob(spec), values.data());
  return values;
}

class InProcess final : public Subject {
 public:
  explicit InProcess(Sampler sampler) : sampler_(std::move(sampler)) {}

  absl::Status Fill(const Spec& spec, void* out) override {
    if (spec.dtype == Dtype::kF64) {
      std::ranges::copy(sampler_(spec), static_cast<double*>(out));
    } else {
      cpu::Fill(GammaJob(spec), out);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Moments> MomentsOf(const Spec& spec) override {
    const Values values = sampler_(spec);
    const auto [mean, m2, m3, m4] = CentralMoments::Of(values);
    return Moments{.count = spec.count,
                   .mean = mean,
                   .variance = m2 * spec.count / (spec.count - 1),
                   .skewness = m3 / std::pow(m2, 1.5L),
                   .excess_kurtosis = m4 / (m2 * m2) - 3,
                   .min = std::ranges::min(values),
                   .max = std::ranges::max(values)};
  }

  absl::StatusOr<std::vector<uint64_t>> Counts(const Spec& spec,
                                               const Values& edges) override {
    std::vector<uint64_t> counts(edges.size() + 1);
    for (const double x : sampler_(spec))
      ++counts[std::ranges::upper_bound(edges, x) - edges.begin()];
    return counts;
  }

 private:
  Sampler sampler_;
};

std::set<std::string> Failures(double shape, const Sampler& sampler) {
  InProcess subject(sampler);
  const Spec spec = MakeSweep({&shape, 1}, 500'000, 1).front();
  std::set<std::string> failures;
  const auto checks = ShapeTest(spec, DefaultShapes().size()).Run(subject);
  for (const Check& check : checks.value()) {
    if (!check.passed) failures.insert(check.name);
  }
  return failures;
}

Sampler Mapped(const std::function<double(double)>& map) {
  return [map](const Spec& spec) {
    Values values = Exact(spec);
    std::ranges::transform(values, values.begin(), map);
    return values;
  };
}

Sampler Asking(const std::function<void(Spec&)>& change) {
  return [change](Spec spec) {
    change(spec);
    return Exact(spec);
  };
}

// Sample i becomes sample from(i).
Sampler Reindexed(const std::function<size_t(size_t)>& from) {
  return [from](const Spec& spec) {
    Values values = Exact(spec);
    for (size_t i = 0; i < values.size(); ++i) values[i] = values[from(i)];
    return values;
  };
}

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;

constexpr double kShape = 2.3335;

TEST(Verify, PassesTheExactSamplerAtEveryShape) {
  for (const double shape : DefaultShapes())
    EXPECT_THAT(Failures(shape, Exact), IsEmpty()) << shape;
}

TEST(Verify, OnlyTheBytesTellAnotherCorrectSampler) {
  EXPECT_THAT(Failures(kShape,
                       [](const Spec& spec) {
                         std::seed_seq seeds = {spec.seed, spec.stream};
                         std::mt19937_64 engine(seeds);
                         std::gamma_distribution<> gamma(spec.shape);
                         Values values(spec.count);
                         for (double& x : values) x = gamma(engine);
                         return values;
                       }),
              ElementsAre("bytes"));
}

TEST(Verify, RejectsAWrongShapeAtEveryShape) {
  for (const double shape : DefaultShapes()) {
    EXPECT_THAT(Failures(shape, Asking([](Spec& spec) { spec.shape *= 1.1; })),
                IsSupersetOf({"mean", "chi-squared"}))
        << shape;
  }
}

TEST(Verify, RejectsAWrongVarianceWithTheRightMean) {
  const auto failures = Failures(kShape, Asking([](Spec& spec) {
                                   spec.shape *= 1.04;
                                   spec.scale /= 1.04;
                                 }));
  EXPECT_THAT(failures, Contains("variance"));
  EXPECT_THAT(failures, Not(Contains("mean")));
}

TEST(Verify, RejectsTheNormalApproximationByItsThirdMoment) {
  // A gamma of a huge shape is normal, and this has the mean and the variance.
  const auto failures = Failures(1000, [](Spec spec) {
    spec.shape = 1e11;
    spec.scale /= 1e4;
    Values values = Exact(spec);
    for (double& x : values) x -= (1e7 - 1000) / 3;
    return values;
  });
  EXPECT_THAT(failures, Contains("third moment"));
  EXPECT_THAT(failures, Not(Contains("variance")));
}

TEST(Verify, RejectsHeavyTailsByTheFourthMoment) {
  // Spreads of 1.15 and 0.823 in turn, whose squares average 1.
  const auto failures =
      Failures(1e9, Mapped([wide = false](double x) mutable {
                 wide = !wide;
                 return 1e9 / 3 + (x - 1e9 / 3) * (wide ? 1.15 : 0.823);
               }));
  EXPECT_THAT(failures, Contains("fourth moment"));
  EXPECT_THAT(failures, Not(Contains("variance")));
}

TEST(Verify, RejectsADentThatNoMomentShows) {
  const auto dent = [](double x) { return x > 2 && x < 2.01 ? x + 0.01 : x; };
  EXPECT_THAT(Failures(kShape, Mapped(dent)),
              ElementsAre("bytes", "chi-squared"));
}

TEST(Verify, RejectsATailThatIsCutOff) {
  // Each moves about 50 values.
  const auto upper = [](double x) { return x > 12.5 ? x - 3 : x; };
  EXPECT_THAT(Failures(kShape, Mapped(upper)), Contains("upper tail"));
  const auto lower = [](double x) { return x < 0.03 ? x + 0.03 : x; };
  EXPECT_THAT(Failures(kShape, Mapped(lower)),
              ElementsAre("bytes", "lower tail"));
}

TEST(Verify, RejectsASingleOutlierOrInfinity) {
  const auto first_is = [](double x) {
    return [x](const Spec& spec) {
      Values values = Exact(spec);
      values[0] = x;
      return values;
    };
  };
  // Among these values, each has a probability of about 1e-10.
  EXPECT_THAT(Failures(kShape, first_is(41)), Contains("upper tail"));
  EXPECT_THAT(Failures(kShape, first_is(3e-7)),
              ElementsAre("bytes", "lower tail"));
  EXPECT_THAT(Failures(kShape, first_is(60)), Contains("upper tail"));
  EXPECT_THAT(Failures(kShape, first_is(HUGE_VAL)), Contains("upper tail"));
}

TEST(Verify, RejectsRepeatedOutputAndNarrowArithmetic) {
  EXPECT_THAT(Failures(kShape, Reindexed([](size_t i) { return i % 114'688; })),
              Contains("duplicates"));
  EXPECT_THAT(
      Failures(kShape, Mapped([](double x) { return static_cast<float>(x); })),
      ElementsAre("bytes", "duplicates"));
}

TEST(Verify, RejectsValuesThatKnowTheirNeighbour) {
  for (const size_t lag : {1, 256}) {
    // Every 20th pair is ordered with the one before, which keeps all values.
    const auto ordered = [lag](const Spec& spec) {
      Values x = Exact(spec);
      for (size_t i = 0; i + lag + 10 < x.size(); i += 20) {
        if ((x[i] < x[i + 10]) != (x[i + lag] < x[i + lag + 10]))
          std::swap(x[i + lag], x[i + lag + 10]);
      }
      return x;
    };
    EXPECT_THAT(Failures(kShape, ordered),
                ElementsAre("bytes", "serial correlation"));
  }
}

TEST(Verify, RejectsSeedsAndStreamsThatOverlap) {
  EXPECT_THAT(Failures(kShape, Asking([](Spec& spec) { spec.seed = 1; })),
              ElementsAre("bytes", "next seed"));
  EXPECT_THAT(Failures(kShape, Asking([](Spec& spec) {
                         spec.offset += std::exchange(spec.stream, 0);
                       })),
              ElementsAre("bytes", "next stream"));
}

TEST(Verify, RejectsAnIndexOf32Bits) {
  EXPECT_THAT(
      Failures(kShape, Asking([](Spec& spec) { spec.offset &= 0xFFFF; })),
      ElementsAre("bytes"));
}

}  // namespace
}  // namespace gammad::stats
