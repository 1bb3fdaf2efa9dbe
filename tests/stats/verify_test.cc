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
#include "stats/checks/moment_checks.h"
#include "tests/support/random_work.h"
#include "tests/support/testing.h"

namespace gammad::stats {
namespace {

using Values = std::vector<double>;
using Sampler = std::function<Values(const Work&)>;

Values Exact(Work work) {
  work.dtype = Dtype::kF64;
  Values values(work.count);
  cpu::Fill(JobFor(work), values.data());
  return values;
}

class InProcess final : public Subject {
 public:
  explicit InProcess(Sampler sampler) : sampler_(std::move(sampler)) {}

  absl::Status Fill(const Work& work, void* out) override {
    if (work.dtype == Dtype::kF64 && work.values() == 1) {
      std::ranges::copy(sampler_(work), static_cast<double*>(out));
    } else {
      cpu::Fill(JobFor(work), out);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Moments> MomentsOf(const Work& work) override {
    const Values values = sampler_(work);
    const auto [mean, m2, m3, m4] = CentralMoments::Of(values);
    return Moments{.count = work.count,
                   .mean = mean,
                   .variance = m2 * work.count / (work.count - 1),
                   .skewness = m3 / std::pow(m2, 1.5L),
                   .excess_kurtosis = m4 / (m2 * m2) - 3,
                   .min = std::ranges::min(values),
                   .max = std::ranges::max(values),
                   .standard_error = std::nullopt};
  }

  absl::StatusOr<std::vector<uint64_t>> Counts(const Work& work,
                                               const Values& edges) override {
    std::vector<uint64_t> counts(edges.size() + 1);
    for (const double x : sampler_(work))
      ++counts[std::ranges::upper_bound(edges, x) - edges.begin()];
    return counts;
  }

 private:
  Sampler sampler_;
};

std::set<std::string> Failures(const Work& work, const Sampler& sampler) {
  InProcess subject(sampler);
  std::set<std::string> failures;
  const auto checks = CaseTest(work, DefaultShapes().size()).Run(subject);
  for (const Check& check : checks.value()) {
    if (!check.passed) failures.insert(check.name);
  }
  return failures;
}

std::set<std::string> Failures(double shape, const Sampler& sampler) {
  return Failures(MakeSweep({&shape, 1}, 500'000, 1).front(), sampler);
}

std::vector<Work> CasesOf(const char* name) {
  return MakeFamilySweep(*DistributionNamed(name), 200'000, 1, 0);
}

Sampler Mapped(const std::function<double(double)>& map) {
  return [map](const Work& work) {
    Values values = Exact(work);
    std::ranges::transform(values, values.begin(), map);
    return values;
  };
}

Sampler Asking(const std::function<void(Work&)>& change) {
  return [change](Work work) {
    change(work);
    return Exact(work);
  };
}

// Sample i becomes sample from(i).
Sampler Reindexed(const std::function<size_t(size_t)>& from) {
  return [from](const Work& work) {
    Values values = Exact(work);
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
  EXPECT_THAT(
      Failures(kShape,
               [](const Work& work) {
                 std::seed_seq seeds = {work.seed, work.stream};
                 std::mt19937_64 engine(seeds);
                 std::gamma_distribution<> gamma(work.operands[0].scalar);
                 Values values(work.count);
                 for (double& x : values) x = gamma(engine);
                 return values;
               }),
      ElementsAre("bytes"));
}

TEST(Verify, RejectsAWrongShapeAtEveryShape) {
  for (const double shape : DefaultShapes()) {
    EXPECT_THAT(Failures(shape, Asking([](Work& work) {
                           work.operands[0].scalar *= 1.1;
                         })),
                IsSupersetOf({"mean", "chi-squared"}))
        << shape;
  }
}

TEST(Verify, RejectsAWrongVarianceWithTheRightMean) {
  const auto failures = Failures(kShape, Asking([](Work& work) {
                                   work.operands[0].scalar *= 1.04;
                                   work.operands[1].scalar /= 1.04;
                                 }));
  EXPECT_THAT(failures, Contains("variance"));
  EXPECT_THAT(failures, Not(Contains("mean")));
}

TEST(Verify, RejectsTheNormalApproximationByItsThirdMoment) {
  // A gamma of a huge shape is normal, and this has the mean and the variance.
  const auto failures = Failures(1000, [](Work work) {
    work.operands[0].scalar = 1e11;
    work.operands[1].scalar /= 1e4;
    Values values = Exact(work);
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
    return [x](const Work& work) {
      Values values = Exact(work);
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
    const auto ordered = [lag](const Work& work) {
      Values x = Exact(work);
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
  EXPECT_THAT(Failures(kShape, Asking([](Work& work) { work.seed = 1; })),
              ElementsAre("bytes", "next seed"));
  EXPECT_THAT(Failures(kShape, Asking([](Work& work) {
                         work.offset += std::exchange(work.stream, 0);
                       })),
              ElementsAre("bytes", "next stream"));
}

TEST(Verify, RejectsAnIndexOf32Bits) {
  EXPECT_THAT(
      Failures(kShape, Asking([](Work& work) { work.offset &= 0xFFFF; })),
      ElementsAre("bytes"));
}

TEST(Verify, PassesEveryOtherDistributionAndRejectsWrongParameters) {
  const auto wrong = [](Work& work) {
    for (Operand& operand : work.operands) operand.scalar *= 1.1;
    if (!work.row) return;
    std::vector<double> row = *work.row;
    row.at(work.component.value_or(0)) *= 1.1;
    work.row = std::make_shared<const std::vector<double>>(row);
  };
  for (const DistributionInfo& info : kDistributions.subspan(1)) {
    for (const Work& work : CasesOf(info.name))
      EXPECT_THAT(Failures(work, Exact), IsEmpty()) << Describe(work);
    EXPECT_THAT(Failures(CasesOf(info.name)[0], Asking(wrong)),
                Contains(testing::AnyOf("mean", "variance")))
        << info.name;
  }
}

TEST(Verify, RejectsAClampedBetaInEitherTail) {
  const Work beta = CasesOf("beta")[0];
  // Each moves about 100 values.
  EXPECT_THAT(
      Failures(beta, Mapped([](double x) { return std::max(x, 0.04); })),
      Contains("lower tail"));
  EXPECT_THAT(
      Failures(beta, Mapped([](double x) { return std::min(x, 0.996); })),
      Contains("upper tail"));
}

TEST(Verify, RejectsANormalInPoissonsPlace) {
  const auto normal = [](Work work) {
    const double mean = work.operands[0].scalar;
    work.distribution = *DistributionNamed("normal");
    work.operands[1].scalar = std::sqrt(mean - 1.0 / 12);
    Values values = Exact(work);
    for (double& x : values) x = std::round(x);
    return values;
  };
  EXPECT_THAT(
      Failures(CasesOf("poisson")[0], normal),
      IsSupersetOf({"skewness", "chi-squared", "lower tail", "upper tail"}));
}

TEST(Verify, RejectsEachWrongScoreOfATThatHasNoMoments) {
  const Work t = CasesOf("standard_t")[1];
  EXPECT_THAT(Failures(t, Mapped([](double x) { return x + 0.1; })),
              Contains("mean"));
  EXPECT_THAT(Failures(t, Mapped([](double x) { return x * 1.2; })),
              Contains("variance"));
  EXPECT_THAT(Failures(t, Mapped([](double x) {
                         return x * std::pow(std::abs(x), 0.2);
                       })),
              Contains("kurtosis"));
  EXPECT_THAT(
      Failures(t, Mapped([](double x) { return static_cast<float>(x); })),
      Contains("duplicates"));
}

}  // namespace
}  // namespace gammad::stats
