// The benchmark's parts. Each registers cases with Google Benchmark, which runs
// them interleaved, and names the pairs whose rates are to be compared.
#ifndef GAMMAD_TESTS_BENCH_BENCH_H_
#define GAMMAD_TESTS_BENCH_BENCH_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "benchmark/benchmark.h"

namespace gammad::bench {

inline constexpr double kReferenceShapes[] = {1.1644, 1.4164, 2.3335, 10.076};

// Makes some samples, and is timed by the wall clock.
using Work = std::function<absl::Status()>;

// A case in which each call of `work` makes `samples` samples.
void AddCase(const std::string& name, uint64_t samples, Work work);

// A row of the closing table: the median rate of `name` over that of
// `baseline`.
void Compare(const std::string& name, const std::string& baseline,
             const std::string& target);

// A measurement that is no rate. It runs once, and describes its own result.
void AddExperiment(const std::string& name,
                   std::function<absl::StatusOr<std::string>()> run);

// Lines to print after that table.
void AddNote(std::function<std::string()> note);

class Daemon;

void AddCpuCases();
void AddElementCases();
void AddNormalSourceCases();
absl::Status AddServiceCases();
void AddSharingCases(const std::string& id,
                     const std::shared_ptr<Daemon>& daemon,
                     const std::shared_ptr<Daemon>& constant);
void AddSimulatedCases();
void AddClientCases(const std::shared_ptr<Daemon>& daemon);

}  // namespace gammad::bench

#endif  // GAMMAD_TESTS_BENCH_BENCH_H_
