// The benchmark's parts. Each registers cases with Google Benchmark, which runs
// them interleaved, and names those whose rates are to be compared.
#ifndef GAMMAD_TESTS_BENCH_BENCH_H_
#define GAMMAD_TESTS_BENCH_BENCH_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/bench/cases.h"
#include "common/shared_library.h"

namespace gammad::bench {

// Makes some samples.
using Action = std::function<absl::Status()>;

void AddCase(Case one);

// A case in which each call of `work` makes `samples` samples.
void AddCase(const std::string& name, uint64_t samples, Action work);

// A row of the closing table: the median rate of `name` over that of the
// fastest of `baselines` that was measured.
void Compare(const std::string& name, const std::vector<std::string>& baselines,
             const std::string& target = "");

// A measurement that is no rate. It runs once, and describes its own result.
void AddExperiment(const std::string& name,
                   std::function<absl::StatusOr<std::string>()> run);

// Something to report, such as a peer's version. It is asked for at the end.
void AddFact(const std::string& name, std::function<std::string()> text);
void AddFact(const std::string& name, const absl::StatusOr<std::string>& text);

class Daemon;

void AddCpuCases();
void AddNativePeers();
absl::Status AddFamilyBesideMkl(const SharedLibrary& library, void* stream);
void AddQuantileBesideBoost();
// In a process of peers.py.
void AddPythonPeer(const std::string& name);
absl::Status AddServiceCases();
void AddSharingCases(const std::string& id,
                     const std::shared_ptr<Daemon>& daemon,
                     const std::shared_ptr<Daemon>& constant);
// For the CPU's daemon. Each call of `kernel` makes that many samples.
void AddTransportCases(const std::string& id,
                       const std::shared_ptr<Daemon>& daemon,
                       const std::shared_ptr<Daemon>& constant,
                       uint64_t kernel_samples, const Action& kernel);
void AddSimulatedCases();
void AddScalingCases();
void AddClientCases(const std::shared_ptr<Daemon>& daemon);

// Samples in one call on a CPU thread. They fit the second-level cache, so
// neither we nor a peer is timed by memory.
inline constexpr int kThreadCount = 1 << 16;
void* ThreadOutput();

}  // namespace gammad::bench

#endif  // GAMMAD_TESTS_BENCH_BENCH_H_
