#include <algorithm>
#include <cmath>
#include <iostream>
#include <numeric>
#include <set>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cli/bench/cases.h"
#include "cli/bench/rates.h"
#include "cli/gammactl/commands.h"
#include "cli/gammactl/progress.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "common/text.h"

namespace gammad::cli {
namespace {

constexpr size_t kTurns = 5;
constexpr uint64_t kLargestCount = 10'000'000'000;

// The first healthy device of each backend, and a backend that has several.
std::vector<std::string> SubjectsOf(const NodeReport& node) {
  std::vector<std::string> subjects;
  std::multiset<std::string> backends;
  for (const DeviceReport& device : node.devices) {
    if (!device.healthy) continue;
    backends.insert(device.backend);
    const size_t seen = backends.count(device.backend);
    if (seen <= 2) subjects.push_back(seen == 1 ? device.id : device.backend);
  }
  return subjects;
}

// Without a `largest` count, it takes what lasts a few seconds at most.
absl::StatusOr<std::vector<bench::Case>> CasesOf(
    const Client& client, const std::string& device,
    std::optional<uint64_t> largest) {
  const Request probe = {.count = 1, .devices = {device}};
  GAMMAD_RETURN_IF_ERROR(client.Moments(probe).status());
  const absl::Status ring =
      bench::Drain(client, probe, {.transport = Transport::kSharedMemory});
  if (!ring.ok())
    std::cerr << "gammactl: shared memory is left out: " << ring.message()
              << "\n";
  std::vector<bench::Case> cases =
      bench::ServiceCases(client, device, ring.ok());
  for (bench::Case& one :
       bench::CountCases(client, device, largest.value_or(kLargestCount))) {
    if (!largest && one.count > 10'000) {
      GAMMAD_ASSIGN_OR_RETURN(const uint64_t in_a_turn,
                              bench::CountFor({one.name, one.run}));
      if (one.count > 30 * in_a_turn) continue;
    }
    cases.push_back(std::move(one));
  }
  return cases;
}

bench::Rate Summarize(uint64_t count, std::vector<double> rates) {
  std::ranges::sort(rates);
  bench::Rate rate = {
      count,
      std::midpoint(rates[(rates.size() - 1) / 2], rates[rates.size() / 2]),
      {}};
  if (rates.size() == 1) return rate;
  const auto size = static_cast<double>(rates.size());
  const double mean = std::accumulate(rates.begin(), rates.end(), 0.0) / size;
  double squares = 0;
  for (const double x : rates) squares += (x - mean) * (x - mean);
  rate.spread = std::sqrt(squares / (size - 1)) / mean;
  return rate;
}

// The cases take turns, so that all meet the same noise.
absl::StatusOr<bench::Rates> Measure(std::vector<bench::Case> cases) {
  ProgressMeter meter(kTurns * cases.size());
  std::vector<std::vector<double>> found(cases.size());
  for (size_t i = 0; i < kTurns * cases.size(); ++i) {
    meter(i);
    bench::Case& one = cases[i % cases.size()];
    std::vector<double>& rates = found[i % cases.size()];
    GAMMAD_ASSIGN_OR_RETURN(one.count, bench::CountFor(one));
    const auto count = static_cast<double>(one.count);
    // A call of over a second has averaged the noise already.
    if (!rates.empty() && count > rates[0]) continue;
    const Stopwatch turn;
    double samples = 0;
    do {
      GAMMAD_RETURN_IF_ERROR(one.run(one.count));
      samples += count;
    } while (turn.Elapsed() < bench::kTurn / 2);
    rates.push_back(samples / absl::ToDoubleSeconds(turn.Elapsed()));
  }
  bench::Rates rates;
  for (size_t i = 0; i < cases.size(); ++i)
    rates[cases[i].name] = Summarize(cases[i].count, found[i]);
  return rates;
}

void PrintRates(const NodeReport& node, const bench::Rates& rates,
                bool as_json) {
  if (as_json) {
    nlohmann::ordered_json json = {{"version", node.version}};
    for (const DeviceReport& device : node.devices)
      json["devices"].push_back({{"id", device.id},
                                 {"name", device.name},
                                 {"healthy", device.healthy}});
    json["cases"] = bench::JsonOf(rates);
    std::cout << json.dump(2) << "\n";
    return;
  }
  std::cout << bench::TableOf(rates) << "\nMedians of " << kTurns
            << " turns, from gammad " << node.version
            << ". Its other clients' work lowers them.\n";
  for (const DeviceReport& device : node.devices)
    std::cout << device.id << " is " << device.name
              << (device.healthy ? "\n" : ", in quarantine\n");
}

}  // namespace

absl::Status RunBench(const Arguments& arguments) {
  std::optional<uint64_t> largest;
  if (arguments.count) {
    GAMMAD_ASSIGN_OR_RETURN(largest, ParseWhole("--count", *arguments.count));
    if (*largest < 1 || *largest > kIndexLimit) {
      return absl::InvalidArgumentError(
          absl::StrCat("--count is ", *largest, "; it must be from 1 to 2^56"));
    }
  }
  GAMMAD_ASSIGN_OR_RETURN(const Client client,
                          Client::Connect(arguments.client));
  GAMMAD_ASSIGN_OR_RETURN(const NodeReport node, client.ListDevices());
  const std::vector<std::string> subjects =
      arguments.devices.empty() ? SubjectsOf(node) : arguments.devices;
  if (subjects.empty())
    return absl::UnavailableError("the daemon has no healthy device");

  std::vector<bench::Case> cases;
  for (const std::string& device : subjects) {
    GAMMAD_ASSIGN_OR_RETURN(const auto own, CasesOf(client, device, largest));
    for (const bench::Case& one : own) {
      if (absl::StrContains(one.name, arguments.only)) cases.push_back(one);
    }
  }
  if (cases.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("--only is ", Quoted(arguments.only),
                     ", which is in no case's name; one is ",
                     bench::CaseName(subjects[0], "moments")));
  }
  GAMMAD_ASSIGN_OR_RETURN(const bench::Rates rates, Measure(std::move(cases)));
  PrintRates(node, rates, arguments.json);
  return absl::OkStatus();
}

}  // namespace gammad::cli
