#include <algorithm>
#include <cmath>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/gammactl/call.h"
#include "cli/gammactl/commands.h"
#include "cli/gammactl/progress.h"
#include "cli/gammactl/report.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "gammad/client.h"
#include "kernels/exact/exact.h"
#include "kernels/summaries/binning.h"

namespace gammad::cli {
namespace {

absl::StatusOr<std::vector<double>> EdgesOf(const Arguments& arguments,
                                            const Work& work) {
  if (!arguments.edges) {
    GAMMAD_ASSIGN_OR_RETURN(const uint64_t bins,
                            ParseWhole("--bins", arguments.bins));
    if (bins >= 1 && bins <= kMaxBins)
      return EqualProbabilityEdges(work, static_cast<int>(bins));
    return absl::InvalidArgumentError(
        absl::StrCat("--bins is ", bins, "; it must be from 1 to ", kMaxBins));
  }
  GAMMAD_ASSIGN_OR_RETURN(std::vector<double> edges,
                          ParseReals("--edges", *arguments.edges));
  GAMMAD_RETURN_IF_ERROR(ValidateEdges(edges));
  return edges;
}

void PrintJson(const HistogramResult& result,
               std::span<const double> expected) {
  std::cout << JsonObject(
      {{"count", absl::StrCat(result.spec.count)},
       {"seed", absl::StrCat(result.spec.seed)},
       {"algorithm", absl::StrCat(kAlgorithmVersion)},
       {"edges", JsonNumbers(result.edges)},
       {"counts", absl::StrCat("[", absl::StrJoin(result.counts, ", "), "]")},
       {"below", absl::StrCat(result.below)},
       {"above", absl::StrCat(result.above)},
       {"expected", JsonNumbers(expected.subspan(1, result.counts.size()))},
       {"expected_below", JsonNumber(expected.front())},
       {"expected_above", JsonNumber(expected.back())},
       {"devices", JsonStrings(result.devices)}});
}

// With as few digits as tell neighbours apart.
std::vector<std::string> Labels(const std::vector<double>& edges) {
  std::vector<std::string> labels(edges.size());
  for (int digits = 5; std::ranges::adjacent_find(labels) != labels.end();
       ++digits) {
    std::ranges::transform(edges, labels.begin(), [digits](double edge) {
      return absl::StrFormat("%.*g", digits, edge);
    });
  }
  return labels;
}

// A bar for the count, with a stroke where it is expected to end. One that is
// too long for the scale has an arrow instead.
std::string Bar(double count, double expected, double most) {
  constexpr int kWidth = 28;
  const auto length = [most](double x) {
    return static_cast<size_t>(std::lround(std::min(x / most, 1.0) * kWidth));
  };
  std::string bar(length(count), '#');
  bar.resize(std::max(bar.size(), length(expected) + 1), ' ');
  bar[length(expected)] = std::max(count, expected) > most ? '>' : '|';
  return bar;
}

void PrintBars(const HistogramResult& result,
               std::span<const double> expected) {
  std::vector<uint64_t> counts = {result.below};
  counts.insert(counts.end(), result.counts.begin(), result.counts.end());
  counts.push_back(result.above);
  std::vector<std::string> labels = Labels(result.edges);
  labels.insert(labels.begin(), "below");
  const int width =
      static_cast<int>(std::ranges::max(labels, {}, &std::string::size).size());
  // The rows beyond the edges may hold nearly everything, and would flatten the
  // bins that were asked for.
  const double most =
      std::max({1.0, static_cast<double>(std::ranges::max(result.counts)),
                std::ranges::max(expected.subspan(1, result.counts.size()))});
  const auto total =
      static_cast<double>(std::max<uint64_t>(result.spec.count, 1));
  std::cout << absl::StrFormat("%*s %13s %13s %6s\n", width, "FROM", "COUNT",
                               "EXPECTED", "ERRORS");
  for (size_t i = 0; i < counts.size(); ++i) {
    const auto count = static_cast<double>(counts[i]);
    if ((i == 0 || i + 1 == counts.size()) && count == 0 && expected[i] == 0)
      continue;
    const double error =
        std::sqrt(expected[i] * std::max(0.0, 1 - expected[i] / total));
    std::cout << absl::StrFormat(
        "%*s %13d %13s %+6.1f  %s\n", width, labels[i], counts[i],
        expected[i] < 1000 ? absl::StrFormat("%.4g", expected[i])
                           : absl::StrFormat("%.0f", expected[i]),
        count == expected[i] ? 0 : (count - expected[i]) / error,
        Bar(count, expected[i], most));
  }
  std::cout << "A row ends where the next begins. ERRORS are standard errors; "
               "| is the expected count.\nSeed "
            << result.spec.seed << ", on "
            << absl::StrJoin(result.devices, ", ") << ".\n";
}

}  // namespace

absl::Status RunHistogram(const Arguments& arguments) {
  GAMMAD_ASSIGN_OR_RETURN(const Call call, ToSummary(arguments));
  GAMMAD_ASSIGN_OR_RETURN(const std::vector<double> edges,
                          EdgesOf(arguments, call.work));
  GAMMAD_ASSIGN_OR_RETURN(const Client client,
                          Client::Connect(arguments.client));
  GAMMAD_ASSIGN_OR_RETURN(const HistogramResult result, [&] {
    ProgressMeter meter(call.work.count);
    return FindHistogram(DaemonCalls(client, call.samples.devices), call.work,
                         edges, std::ref(meter));
  }());
  std::vector<double> expected = ExpectedShares(call.work, edges);
  for (double& share : expected) share *= static_cast<double>(call.work.count);
  arguments.json ? PrintJson(result, expected) : PrintBars(result, expected);
  return absl::OkStatus();
}

}  // namespace gammad::cli
