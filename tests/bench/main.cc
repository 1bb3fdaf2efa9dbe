// Prints each case's median rate, then ratios between cases of this one run.
// It takes Google Benchmark's flags, such as --benchmark_filter=cpu.
#include <iostream>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "spdlog/spdlog.h"
#include "tests/bench/bench.h"

namespace gammad::bench {
namespace {

struct Comparison {
  std::string name;
  std::string baseline;
  std::string target;
};

std::vector<Comparison> comparisons;
std::map<std::string, std::string> findings;
std::vector<std::function<std::string()>> notes;

class RatioReporter final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override {
    PrintBasicContext(&GetOutputStream(), context);
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      const auto rate = run.counters.find("items_per_second");
      if (rate == run.counters.end()) continue;
      Rate& row = rates_[run.run_name.function_name];
      if (run.aggregate_name == "cv") row.spread = rate->second;
      if (run.aggregate_name == "median" || run.repetitions == 1)
        row.median = rate->second;
    }
  }

  void Finalize() override {
    absl::PrintF("\n%-44s %14s %7s\n", "CASE", "M SAMPLES/S", "SPREAD");
    for (const auto& [name, rate] : rates_) {
      absl::PrintF("%-44s %14.1f %6.1f%%\n", name, rate.median / 1e6,
                   100 * rate.spread);
    }
    absl::PrintF("\n%-36s %-36s %6s  %s\n", "CASE", "BASELINE", "RATIO",
                 "TARGET");
    for (const auto& [name, baseline, target] : comparisons) {
      if (!rates_.contains(name) || !rates_.contains(baseline)) continue;
      absl::PrintF("%-36s %-36s %6.2f  %s\n", name, baseline,
                   rates_[name].median / rates_[baseline].median, target);
    }
    absl::PrintF("\n");
    for (const auto& [name, text] : findings)
      absl::PrintF("%s: %s\n", name, text);
    for (const auto& note : notes) absl::PrintF("%s\n", note());
  }

 private:
  struct Rate {
    double median = 0;
    double spread = 0;  // The coefficient of variation.
  };
  std::map<std::string, Rate> rates_;
};

bool failed = false;

benchmark::internal::Benchmark* Register(
    const std::string& name,
    const std::function<void(benchmark::State&)>& run) {
  // The library owns it.
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks)
  return benchmark::RegisterBenchmark(name.c_str(), run);
}

}  // namespace

void AddCase(const std::string& name, uint64_t samples, Work work) {
  const auto run = [name, samples,
                    work = std::move(work)](benchmark::State& state) {
    while (state.KeepRunning()) {
      if (const absl::Status status = work(); !status.ok()) {
        std::cerr << name << ": " << status << "\n";
        failed = true;
        return state.SkipWithError("failed");
      }
    }
    state.SetItemsProcessed(state.iterations() * static_cast<int64_t>(samples));
  };
  Register(name, run)->UseRealTime();
}

void AddExperiment(const std::string& name,
                   std::function<absl::StatusOr<std::string>()> run) {
  Register(name,
           [name, run = std::move(run)](benchmark::State& state) {
             while (state.KeepRunning()) {
               const absl::StatusOr<std::string> result = run();
               failed = failed || !result.ok();
               findings[name] =
                   result.value_or("FAILED: " + result.status().ToString());
               state.SetLabel(findings[name]);
             }
           })
      ->Iterations(1)
      ->Repetitions(1);
}

void Compare(const std::string& name, const std::string& baseline,
             const std::string& target) {
  comparisons.push_back({name, baseline, target});
}

void AddNote(std::function<std::string()> note) {
  notes.push_back(std::move(note));
}

}  // namespace gammad::bench

int main(int argc, char** argv) {
  std::vector<std::string> defaults = {
      "--benchmark_repetitions=7", "--benchmark_min_time=0.1",
      "--benchmark_enable_random_interleaving=true"};
  std::vector<char*> arguments = {argv[0]};
  for (std::string& flag : defaults) arguments.push_back(flag.data());
  arguments.insert(arguments.end(), argv + 1, argv + argc);
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;
  spdlog::set_level(spdlog::level::warn);

  gammad::bench::AddCpuCases();
  gammad::bench::AddElementCases();
  gammad::bench::AddNormalSourceCases();
  gammad::bench::AddSimulatedCases();
  if (const absl::Status status = gammad::bench::AddServiceCases();
      !status.ok()) {
    std::cerr << status << "\n";
    return 1;
  }
  gammad::bench::RatioReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  // The cases hold daemons and GPU memory, which must go before their drivers
  // do.
  benchmark::ClearRegisteredBenchmarks();
  gammad::bench::notes.clear();
  return gammad::bench::failed ? 1 : 0;
}
