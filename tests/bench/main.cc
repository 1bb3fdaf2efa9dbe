// Prints each case's median rate, then ratios between cases of this one run.
#include <fstream>
#include <iostream>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "benchmark/benchmark.h"
#include "cli/bench/rates.h"
#include "hwy/targets.h"
#include "spdlog/spdlog.h"
#include "tests/bench/bench.h"

namespace gammad::bench {
namespace {

constexpr const char* kUsage = R"(Usage: gammad_bench [OPTION...]
  --json=FILE                 also writes the results there
  --avx2                      keeps this process's kernel, and oneMKL, to AVX2
  --benchmark_filter=REGEX    runs only those cases, as in 'thread/|onemkl'
  --benchmark_repetitions=N   turns for each case (default: 7)
Google Benchmark's other flags work too.
)";

struct Comparison {
  std::string name;
  std::vector<std::string> baselines;
  std::string target;
};

std::vector<Comparison> comparisons;
std::map<std::string, std::function<std::string()>> facts;
Rates rates;
bool failed = false;

class Collector final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override {
    AddFact("machine",
            absl::StrFormat("%d CPUs at %.0f MHz", context.cpu_info.num_cpus,
                            context.cpu_info.cycles_per_second / 1e6));
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      const auto rate = run.counters.find("items_per_second");
      if (rate == run.counters.end()) continue;
      Rate& row = rates[run.run_name.function_name];
      if (run.aggregate_name == "cv") row.spread = rate->second;
      if (run.aggregate_name != "median" && run.repetitions != 1) continue;
      row.median = rate->second;
      row.count = static_cast<uint64_t>(run.counters.at("count"));
    }
  }
};

// Prints the results, and returns them.
nlohmann::ordered_json Report() {
  nlohmann::ordered_json json = {{"cases", JsonOf(rates)}};
  absl::PrintF("%s\n%-34s %-34s %6s  %s\n", TableOf(rates), "CASE",
               "FASTEST BASELINE", "RATIO", "TARGET");
  const auto median = [](const std::string& name) {
    return rates.contains(name) ? rates[name].median : 0;
  };
  for (const auto& [name, baselines, target] : comparisons) {
    const std::string best = std::ranges::max(baselines, {}, median);
    if (median(name) == 0 || median(best) == 0) continue;
    const double ratio = median(name) / median(best);
    absl::PrintF("%-34s %-34s %6.2f  %s\n", name, best, ratio, target);
    json["ratios"].push_back({{"name", name},
                              {"baseline", best},
                              {"ratio", ratio},
                              {"target", target}});
  }
  absl::PrintF("\n");
  for (const auto& [name, fact] : facts) {
    const std::string text = fact();
    absl::PrintF("%s: %s\n", name, text);
    json["facts"][name] = text;
  }
  return json;
}

benchmark::internal::Benchmark* Register(
    const std::string& name,
    const std::function<void(benchmark::State&)>& run) {
  // The library owns it.
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks)
  return benchmark::RegisterBenchmark(name.c_str(), run);
}

int Run(const std::string& json_path) {
  spdlog::set_level(spdlog::level::warn);
  AddFact("gammad", GAMMAD_VERSION);
  AddCpuCases();
  AddSimulatedCases();
  if (const absl::Status status = AddServiceCases(); !status.ok()) {
    std::cerr << status << "\n";
    return 1;
  }
  Collector collector;
  benchmark::RunSpecifiedBenchmarks(&collector);
  const nlohmann::ordered_json json = Report();
  if (!json_path.empty() &&
      !(std::ofstream(json_path) << json.dump(2) << std::endl)) {
    std::cerr << "cannot write " << json_path << "\n";
    return 2;
  }
  return failed ? 1 : 0;
}

}  // namespace

void AddCase(Case one) {
  // Such a call can take many seconds, and averages the noise by itself.
  const bool once = one.count > 1'000'000'000;
  const auto shared = std::make_shared<Case>(std::move(one));
  const auto run = [shared, warm = std::make_shared<bool>(once)](
                       benchmark::State& state) {
    const absl::StatusOr<uint64_t> count = CountFor(*shared);
    shared->count = count.value_or(0);
    absl::Status status = count.status();
    if (status.ok() && !std::exchange(*warm, true))
      status = shared->run(*count);
    while (status.ok() && state.KeepRunning()) status = shared->run(*count);
    if (!status.ok()) {
      std::cerr << shared->name << ": " << status << "\n";
      failed = true;
      return state.SkipWithError("failed");
    }
    state.SetItemsProcessed(state.iterations() * static_cast<int64_t>(*count));
    state.counters["count"] = static_cast<double>(*count);
  };
  auto* const registered = Register(shared->name, run)->UseRealTime();
  if (once) registered->Repetitions(1);
}

void AddCase(const std::string& name, uint64_t samples, Action work) {
  AddCase(
      {name, [work = std::move(work)](uint64_t) { return work(); }, samples});
}

void AddExperiment(const std::string& name,
                   std::function<absl::StatusOr<std::string>()> run) {
  Register(name,
           [name, run = std::move(run)](benchmark::State& state) {
             while (state.KeepRunning()) {
               const absl::StatusOr<std::string> result = run();
               failed = failed || !result.ok();
               AddFact(name, result);
             }
           })
      ->Iterations(1)
      ->Repetitions(1);
}

void Compare(const std::string& name, const std::vector<std::string>& baselines,
             const std::string& target) {
  comparisons.push_back({name, baselines, target});
}

void AddFact(const std::string& name, std::function<std::string()> text) {
  facts[name] = std::move(text);
}

void AddFact(const std::string& name, const absl::StatusOr<std::string>& text) {
  facts[name] = [text] {
    return text.value_or(
        absl::StrCat("not measured: ", text.status().message()));
  };
}

}  // namespace gammad::bench

// NOLINTNEXTLINE(bugprone-exception-escape): out of memory is fatal.
int main(int argc, char** argv) {
  std::vector<std::string> defaults = {
      "--benchmark_repetitions=7", "--benchmark_min_time=0.07",
      "--benchmark_enable_random_interleaving=true"};
  std::vector<char*> arguments = {argv[0]};
  for (std::string& flag : defaults) arguments.push_back(flag.data());
  std::string json_path;
  for (char* const argument : std::span(argv + 1, argv + argc)) {
    absl::string_view flag = argument;
    if (flag == "--help") {
      std::cout << gammad::bench::kUsage;
      return 0;
    }
    if (absl::ConsumePrefix(&flag, "--json=")) {
      json_path = std::string(flag);
    } else if (flag == "--avx2") {
      hwy::DisableTargets(HWY_AVX2 - 1);
      // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread yet.
      setenv("MKL_ENABLE_INSTRUCTIONS", "AVX2", 1);
    } else {
      arguments.push_back(argument);
    }
  }
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;

  const int status = gammad::bench::Run(json_path);
  // These hold daemons and GPU memory, which must go before their drivers do.
  benchmark::ClearRegisteredBenchmarks();
  gammad::bench::facts.clear();
  return status;
}
