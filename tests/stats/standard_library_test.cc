#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "stats/audit/audit.h"
#include "stats/gamma.h"
#include "tests/support/testing.h"

namespace gammad::stats {
namespace {

template <typename T>
void ExpectToPass(Dtype dtype) {
  std::mt19937_64 engine(1);
  for (const T shape : {0.001, 0.05, 0.5, 1.0, 2.3335, 1000.0}) {
    std::gamma_distribution<T> gamma(shape, 2.5);
    std::vector<double> values(1'000'000);
    for (double& x : values) x = gamma(engine);
    ASSERT_OK_AND_ASSIGN(const AuditReport report,
                         Audit(values, GammaWork(shape, 2.5, dtype)));
    EXPECT_EQ(report.verdict, Verdict::kPassed)
        << shape << ": " << report.findings.front().message;
  }
}

TEST(Audit, PassesTheStandardLibrary) {
  ExpectToPass<double>(Dtype::kF64);
  ExpectToPass<float>(Dtype::kF32);
}

}  // namespace
}  // namespace gammad::stats
