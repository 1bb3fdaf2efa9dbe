// The commands that print one summary: moments, histogram and quantiles.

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
#include "nlohmann/json.hpp"

namespace gammad::cli {
namespace {

// Names and their values, as they are printed.
using Fields = std::vector<std::pair<std::string, std::string>>;

// One of the library's Find functions, on the daemon and with a meter.
template <typename Find, typename... Question>
auto Ask(const Arguments& arguments, const Call& call, Find find,
         const Question&... question)
    -> std::invoke_result_t<Find, Venue, Work, Question..., Progress> {
  GAMMAD_ASSIGN_OR_RETURN(const Client client,
                          Client::Connect(arguments.client));
  ProgressMeter meter(call.work.count);
  return find(DaemonCalls(client, call.samples.devices), call.work, question...,
              std::ref(meter));
}

// Digits that read back as the same number, or null. JSON has no infinity, and
// null would mean undefined, so it is 1e999, which reads back as one.
std::string JsonNumber(std::optional<double> x) {
  if (!x) return "null";
  if (std::isinf(*x)) return *x > 0 ? "1e999" : "-1e999";
  // Without a point or an exponent, readers would take it for an integer.
  std::string digits = Shortest(*x);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0"
                                                         : digits;
}

std::string JsonNumbers(std::span<const double> numbers) {
  return absl::StrCat("[",
                      absl::StrJoin(numbers, ", ",
                                    [](std::string* out, double x) {
                                      out->append(JsonNumber(x));
                                    }),
                      "]");
}

// Prints a summary's own fields between those that every summary has.
template <typename Result>
void PrintFields(const Result& result, Fields fields, bool json = true) {
  fields.insert(fields.begin(),
                {{"count", absl::StrCat(result.spec.count)},
                 {"seed", absl::StrCat(result.spec.seed)},
                 {"algorithm", absl::StrCat(kAlgorithmVersion)}});
  fields.emplace_back("devices", json ? nlohmann::json(result.devices).dump()
                                      : absl::StrJoin(result.devices, ", "));
  if (json) {
    std::cout << "{\n  \""
              << absl::StrJoin(fields, ",\n  \"", absl::PairFormatter("\": "))
              << "\n}\n";
    return;
  }
  for (const auto& [name, value] : fields)
    std::cout << absl::StrFormat("%-16s %s\n", name, value);
}

void PrintMoments(const MomentsResult& result, bool json) {
  const auto number = [json](std::optional<double> x) {
    return json ? JsonNumber(x) : x ? Shortest(*x) : "undefined";
  };
  const Moments& moments = result.moments;
  PrintFields(result,
              {{"mean", number(moments.mean)},
               {"variance", number(moments.variance)},
               {"skewness", number(moments.skewness)},
               {"excess_kurtosis", number(moments.excess_kurtosis)},
               {"min", number(moments.min)},
               {"max", number(moments.max)},
               {"zeros", absl::StrCat(moments.zeros)},
               {"infinities", absl::StrCat(moments.infinities)},
               {"standard_error", number(moments.standard_error)}},
              json);
}

absl::StatusOr<HistogramResult> AskHistogram(const Arguments& arguments,
                                             const Call& call) {
  if (arguments.edges) {
    GAMMAD_ASSIGN_OR_RETURN(const std::vector<double> edges,
                            ParseReals("--edges", *arguments.edges));
    GAMMAD_RETURN_IF_ERROR(ValidateEdges(edges));
    return Ask(arguments, call, FindHistogram, edges);
  }
  GAMMAD_ASSIGN_OR_RETURN(const uint64_t bins,
                          ParseWhole("--bins", arguments.bins));
  if (bins < 1 || bins > kMaxBins)
    return absl::InvalidArgumentError(
        absl::StrCat("--bins is ", bins, "; it must be from 1 to ", kMaxBins));
  return Ask(arguments, call, FindEqualBins, static_cast<int>(bins));
}

void PrintHistogramJson(const HistogramResult& result,
                        std::span<const double> expected) {
  Fields fields = {
      {"edges", JsonNumbers(result.edges)},
      {"counts", absl::StrCat("[", absl::StrJoin(result.counts, ", "), "]")},
      {"below", absl::StrCat(result.below)},
      {"above", absl::StrCat(result.above)}};
  if (!expected.empty())
    fields.insert(
        fields.end(),
        {{"expected", JsonNumbers(expected.subspan(1, result.counts.size()))},
         {"expected_below", JsonNumber(expected.front())},
         {"expected_above", JsonNumber(expected.back())}});
  PrintFields(result, std::move(fields));
}

// With as few digits as tell neighbours apart.
std::vector<std::string> Labels(const std::vector<double>& edges,
                                int fewest = 5) {
  std::vector<std::string> labels(edges.size());
  for (int digits = fewest; std::ranges::adjacent_find(labels) != labels.end();
       ++digits) {
    std::ranges::transform(edges, labels.begin(), [digits](double edge) {
      return absl::StrFormat("%.*g", digits, edge);
    });
  }
  return labels;
}

// A bar for the count, with a stroke where it is expected to end. One that is
// too long for the scale has an arrow instead.
std::string Bar(double count, std::optional<double> expected, double most) {
  constexpr int kWidth = 28;
  const auto length = [most](double x) {
    return static_cast<size_t>(std::lround(std::min(x / most, 1.0) * kWidth));
  };
  std::string bar(length(count), '#');
  if (!expected) return count > most ? bar + ">" : bar;
  bar.resize(std::max(bar.size(), length(*expected) + 1), ' ');
  bar[length(*expected)] = std::max(count, *expected) > most ? '>' : '|';
  return bar;
}

std::string Comparison(double count, double expected, double total) {
  const double error =
      std::sqrt(expected * std::max(0.0, 1 - expected / total));
  return absl::StrFormat(" %13s %+6.1f",
                         expected < 1000 ? absl::StrFormat("%.4g", expected)
                                         : absl::StrFormat("%.0f", expected),
                         count == expected ? 0 : (count - expected) / error);
}

// A model has no expected counts.
void PrintBars(const HistogramResult& result,
               std::span<const double> expected) {
  const bool exact = !expected.empty();
  std::vector<uint64_t> counts = {result.below};
  counts.insert(counts.end(), result.counts.begin(), result.counts.end());
  counts.push_back(result.above);
  std::vector<std::string> labels = Labels(result.edges);
  labels.insert(labels.begin(), "below");
  const int width =
      static_cast<int>(std::ranges::max(labels, {}, &std::string::size).size());
  // The rows beyond the edges may hold nearly everything, and would flatten the
  // bins that were asked for.
  const double most = std::max(
      {1.0, static_cast<double>(std::ranges::max(result.counts)),
       exact ? std::ranges::max(expected.subspan(1, result.counts.size()))
             : 0});
  const auto total =
      static_cast<double>(std::max<uint64_t>(result.spec.count, 1));
  std::cout << absl::StrFormat("%*s %13s%s\n", width, "FROM", "COUNT",
                               exact ? "      EXPECTED ERRORS" : "");
  for (size_t i = 0; i < counts.size(); ++i) {
    const auto count = static_cast<double>(counts[i]);
    const std::optional<double> due =
        exact ? std::optional(expected[i]) : std::nullopt;
    if ((i == 0 || i + 1 == counts.size()) && count == 0 &&
        due.value_or(0) == 0)
      continue;
    std::cout << absl::StrFormat(
        "%*s %13d%s  %s\n", width, labels[i], counts[i],
        due ? Comparison(count, *due, total) : "", Bar(count, due, most));
  }
  std::cout << "A row ends where the next begins."
            << (exact ? " ERRORS are standard errors; | is the expected count."
                      : "")
            << "\nSeed " << result.spec.seed << ", on "
            << absl::StrJoin(result.devices, ", ") << ".\n";
}

void PrintQuantilesJson(const QuantilesResult& result) {
  const auto print = [](std::string* out, const auto& ends) {
    out->append(JsonNumbers(ends));
  };
  PrintFields(
      result,
      {{"probabilities", JsonNumbers(result.probabilities)},
       {"values", JsonNumbers(result.values)},
       {"shortfalls", JsonNumbers(result.shortfalls)},
       {"intervals", "[" + absl::StrJoin(result.intervals, ", ", print) + "]"},
       {"passes", absl::StrCat(result.passes)}});
}

void PrintQuantiles(const QuantilesResult& result) {
  const auto row = [](absl::string_view p, absl::string_view value,
                      absl::string_view shortfall, absl::string_view interval) {
    std::cout << absl::StrFormat("%-12s %-24s %-24s %s\n", p, value, shortfall,
                                 interval);
  };
  row("PROBABILITY", "QUANTILE", "SHORTFALL", "95% INTERVAL");
  for (size_t i = 0; i < result.values.size(); ++i) {
    const auto [low, high] = result.intervals[i];
    const std::vector<std::string> ends =
        low == high ? std::vector(2, Shortest(low)) : Labels({low, high}, 7);
    row(Shortest(result.probabilities[i]), Shortest(result.values[i]),
        Shortest(result.shortfalls[i]), absl::StrJoin(ends, " to "));
  }
  std::cout << "A shortfall is the mean of the largest count * (1 - "
               "probability) samples.\n"
            << Grouped(result.spec.count) << " samples of seed "
            << result.spec.seed << ", on "
            << absl::StrJoin(result.devices, ", ") << ".\n";
}

}  // namespace

absl::Status RunMoments(const Arguments& arguments) {
  GAMMAD_ASSIGN_OR_RETURN(const Call call, ToSummary(arguments));
  GAMMAD_ASSIGN_OR_RETURN(const MomentsResult result,
                          Ask(arguments, call, FindMoments));
  PrintMoments(result, arguments.json);
  WarnOfZeros(call.work, result.moments.zeros);
  return absl::OkStatus();
}

absl::Status RunHistogram(const Arguments& arguments) {
  GAMMAD_ASSIGN_OR_RETURN(const Call call, ToSummary(arguments));
  GAMMAD_ASSIGN_OR_RETURN(const HistogramResult result,
                          AskHistogram(arguments, call));
  std::vector<double> expected;
  if (!call.work.model) expected = ExpectedShares(call.work, result.edges);
  for (double& share : expected) share *= static_cast<double>(call.work.count);
  arguments.json ? PrintHistogramJson(result, expected)
                 : PrintBars(result, expected);
  return absl::OkStatus();
}

absl::Status RunQuantiles(const Arguments& arguments) {
  GAMMAD_ASSIGN_OR_RETURN(const Call call, ToSummary(arguments));
  GAMMAD_ASSIGN_OR_RETURN(
      const std::vector<double> probabilities,
      ParseReals("--probabilities", arguments.probabilities));
  GAMMAD_ASSIGN_OR_RETURN(const QuantilesResult result,
                          Ask(arguments, call, FindQuantiles, probabilities));
  arguments.json ? PrintQuantilesJson(result) : PrintQuantiles(result);
  return absl::OkStatus();
}

}  // namespace gammad::cli
