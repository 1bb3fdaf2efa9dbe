#include "stats/checks/count_checks.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <utility>

#include "absl/strings/str_format.h"
#include "boost/math/special_functions/gamma.hpp"
#include "kernels/exact/edge_search.h"
#include "kernels/exact/number_format.h"
#include "stats/interruption.h"

namespace gammad::stats {
namespace {

// A tail is cut where it should hold so many values. The last finds outliers.
constexpr std::array kTailCounts = {30000.0, 1000.0, 30.0, 1.0, 1e-12};
constexpr double kFewestInBin = 50;

template <typename T>
T SumOf(std::span<const T> terms, size_t begin, size_t end) {
  return std::accumulate(terms.begin() + begin, terms.begin() + end, T{0});
}

void Deduplicate(std::vector<double>& edges) {
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
}

}  // namespace

CountChecks::CountChecks(const Work& work, SavedPrecision precision)
    : work_(Marginal(work)), precision_(std::move(precision)) {
  const auto count = static_cast<double>(work.count);
  // The others' exact tails can be slow.
  const double most_bins = work.distribution == kGamma ? 1024 : 256;
  std::vector<double> bins = EqualProbabilityEdges(
      work_, static_cast<int>(std::min(std::sqrt(count) / 3, most_bins)));
  InterruptionPoint();
  std::vector<double> lower;
  std::vector<double> upper;
  EdgeSearch search(work_);
  for (const double expected : kTailCounts) {
    if (expected > count / 20) continue;
    const double share = expected / count;
    lower.push_back(search.Find(Tail::kLower, share, share * 1e-9));
    upper.push_back(search.Find(Tail::kUpper, share, share * 1e-9));
  }
  // Most samplers scale after they have underflowed, which blurs the subnormal
  // values. So those count as one.
  const double floor = MayBeNegative(work)
                           ? -DBL_MAX
                           : FormatOf(work.dtype).SmallestNormal() * 2;
  edges_ = {precision_.BoundaryNear(floor), DBL_MAX};
  for (std::vector<double>* some : {&bins, &lower, &upper}) {
    for (double& edge : *some)
      edge = precision_.BoundaryNear(std::clamp(edge, floor, DBL_MAX));
    Deduplicate(*some);
    edges_.insert(edges_.end(), some->begin(), some->end());
  }
  Deduplicate(edges_);
  shares_ = ExpectedShares(work_, edges_);
  for (const double edge : lower) lower_.push_back(CutAt(edge));
  for (const double edge : upper) upper_.push_back(CutAt(edge));

  const std::span<const double> shares = shares_;
  for (const double edge : bins) {
    const Cut cut = CutAt(edge);
    const size_t begin = bins_.empty() ? 0 : bins_.back().index + 1;
    if (count * std::min(SumOf(shares, begin, cut.index + 1),
                         SumOf(shares, cut.index + 1, shares.size())) >=
        kFewestInBin) {
      bins_.push_back(cut);
    }
  }
  bins_.push_back({edges_.size(), 0});
}

CountChecks::Cut CountChecks::CutAt(double edge) const {
  InterruptionPoint();
  const double reach = std::abs(edge) * WorkingError(work_.dtype);
  const Format format = FormatOf(work_.dtype);
  // An edge between two decimal numbers need not be a value of the dtype.
  const bool decimal = precision_.StepAt(edge) != 0;
  // Values reach the edge from half a step of the dtype below it.
  const auto from = static_cast<double>(format.MidpointBelow(
      decimal ? format.Ceil(edge) : std::max(edge, -DBL_MAX / 2)));
  const std::vector<double> near =
      ExpectedShares(Unrounded(work_), std::array{from - reach, from + reach});
  double slack = near[1];
  // Counts are exact, as far as the dtype holds them.
  if (HasCounts(work_) && reach < 0.5) slack = 0;
  // If it is one, programs differ in which way they round it.
  if (decimal) slack += ShareBetween(work_, edge - reach, edge + reach);
  if (IsUniform(work_)) slack += UniformStep(work_);
  // gammad keeps a sample inside its bounds, where others round it past them.
  if (OperandNamed(work_.distribution, "high") <
      InfoOf(work_.distribution).parameters().size()) {
    const std::vector<double> kept = ExpectedShares(work_, std::array{edge});
    slack +=
        std::max({0.0, near.front() - kept.front(), near.back() - kept.back()});
  }
  return {static_cast<size_t>(std::ranges::lower_bound(edges_, edge) -
                              edges_.begin()),
          slack};
}

// In the form of a likelihood ratio, whose far tail is the more accurate.
Check CountChecks::ChiSquared(std::span<const uint64_t> counts) const {
  Check check = {"chi-squared"};
  if (bins_.size() < 2) return check;
  const auto count = static_cast<double>(work_.count);
  double statistic = 0;
  size_t begin = 0;
  double slack_before = 0;
  for (const auto& [last, slack] : bins_) {
    const auto found = static_cast<double>(SumOf(counts, begin, last + 1));
    const double share = SumOf<double>(shares_, begin, last + 1);
    const double room = slack_before + slack;
    const double expected =
        std::clamp(found, count * (share - room), count * (share + room));
    statistic +=
        found == 0
            ? 2 * expected
            : -2 * found * boost::math::log1pmx((expected - found) / found);
    begin = last + 1;
    slack_before = slack;
  }
  const auto freedom = static_cast<double>(bins_.size() - 1);
  check.p_value = boost::math::gamma_q(freedom / 2, statistic / 2);
  check.figure = absl::StrFormat("%.2g", check.p_value);
  check.detail = absl::StrFormat("%.1f on %d bins of about equal probability",
                                 statistic, bins_.size());
  return check;
}

Check CountChecks::CheckTail(Tail tail,
                             std::span<const uint64_t> counts) const {
  const bool lower = tail == Tail::kLower;
  const std::vector<Cut>& cuts = lower ? lower_ : upper_;
  Check check = {lower ? "lower tail" : "upper tail", HUGE_VAL};
  for (const auto& [index, slack] : cuts) {
    const size_t begin = lower ? 0 : index + 1;
    const size_t end = lower ? index + 1 : counts.size();
    const uint64_t found = SumOf(counts, begin, end);
    const double share = SumOf<double>(shares_, begin, end);
    // A uniform that is 0 gives a sample of 0, and no uniform reaches further
    // than its step.
    const double step = HasCounts(work_) ? 0x1p-53 : WorkingStep(work_.dtype);
    const double p_value =
        2 * static_cast<double>(cuts.size()) *
        std::min(
            AtLeast(found, work_.count, share + slack + (lower ? step : 0)),
            AtMost(found, work_.count, share - slack - step));
    if (p_value >= check.p_value) continue;
    check.p_value = p_value;
    check.detail = absl::StrFormat(
        "%s values %s %.6g, where %.5g are expected", Grouped(found),
        lower ? "below" : "at or above", edges_[index],
        share * static_cast<double>(work_.count));
  }
  check.p_value = std::min(check.p_value, 1.0);
  check.figure = absl::StrFormat("%.2g", check.p_value);
  return check;
}

// Those of chi-squared, and the tails' too, where the scores are largest.
std::vector<Bin> CountChecks::BinsToScore(
    std::span<const uint64_t> counts) const {
  constexpr double kFewestToScore = 20;
  std::vector<Cut> cuts = bins_;
  cuts.insert(cuts.end(), lower_.begin(), lower_.end());
  cuts.insert(cuts.end(), upper_.begin(), upper_.end());
  std::ranges::sort(cuts, {}, &Cut::index);
  const double least = kFewestToScore / static_cast<double>(work_.count);
  std::vector<Bin> bins;
  size_t begin = 0;
  for (const auto& [last, slack] : cuts) {
    const double share = SumOf<double>(shares_, begin, last + 1);
    const double rest = SumOf<double>(shares_, last + 1, shares_.size());
    if (last != edges_.size() && std::min(share, rest) < least) continue;
    bins.push_back({SumOf(counts, begin, last + 1), share, slack});
    begin = last + 1;
  }
  return bins;
}

std::vector<Check> CountChecks::Run(std::span<const uint64_t> counts) const {
  return {ChiSquared(counts), CheckTail(Tail::kLower, counts),
          CheckTail(Tail::kUpper, counts)};
}

std::vector<Check> CountChecks::Scores(std::span<const uint64_t> counts) const {
  return CheckScores(BinsToScore(counts));
}

std::vector<uint64_t> CountChecks::CountsOf(
    std::span<const double> sorted) const {
  std::vector<uint64_t> counts;
  for (const double edge : edges_) {
    counts.push_back(std::ranges::lower_bound(sorted, edge) - sorted.begin());
    sorted = sorted.subspan(counts.back());
  }
  counts.push_back(sorted.size());
  return counts;
}

}  // namespace gammad::stats
