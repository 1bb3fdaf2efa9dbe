// What a simulation's author replaces, beside what replaces it.

#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "common/status_macros.h"
#include "gammad/generator.h"
#include "tests/bench/bench.h"
#include "tests/bench/daemon.h"

namespace gammad::bench {
namespace {

constexpr int kDraws = 1 << 20;

// Its arguments are the package's folder and the daemon's address. A turn is
// five calls, since a virtual machine makes the first after a pause wait for
// memory.
constexpr const char* kPythonPeers = R"(
import sys
sys.path.insert(0, sys.argv[1])
import gammad, numpy
sources = {"g": gammad.connect(sys.argv[2]), "n": numpy.random.default_rng()}
for line in sys.stdin:
    for _ in range(5):
        sources[line[0]].gamma(2.3335, size=10**7)
    print(flush=True)
)";

template <typename Draw>
void AddDraws(const std::string& name, Draw draw) {
  AddCase(name, kDraws, [draw]() mutable {
    for (int i = 0; i < kDraws; ++i) benchmark::DoNotOptimize(draw(i));
    return absl::OkStatus();
  });
}

}  // namespace

void AddClientCases(const std::shared_ptr<Daemon>& daemon) {
  const auto ours = [&daemon] {
    return std::make_shared<Generator>(daemon->client(), Position());
  };
  const auto shape = [](int i) { return 0.5 + (i * 37 % 1024) / 100.0; };
  using Standard = std::gamma_distribution<>;
  AddDraws("generator/fixed", [daemon, gamma = ours()](int) {
    return (*gamma)({.shape = 2.3335});
  });
  AddDraws("std/fixed", [engine = std::mt19937_64(), gamma = Standard(2.3335)](
                            int) mutable { return gamma(engine); });
  AddDraws("generator/changing", [shape, gamma = ours()](int i) {
    return (*gamma)({.shape = shape(i)});
  });
  AddDraws("std/changing", [shape, engine = std::mt19937_64(),
                            gamma = Standard()](int i) mutable {
    return gamma(engine, Standard::param_type(shape(i)));
  });
  Compare("generator/fixed", {"std/fixed"}, "at least 5");
  Compare("generator/changing", {"std/changing"}, "at least 1");

  const absl::Status python = [&daemon]() -> absl::Status {
    if (!std::filesystem::exists(Beside("../python")))
      return absl::NotFoundError("the package is not here");
    GAMMAD_ASSIGN_OR_RETURN(
        const std::shared_ptr<Child> peer,
        Child::Start({Beside("../venv/bin/python"), "-c", kPythonPeers,
                      Beside("../python"), daemon->address()}));
    GAMMAD_RETURN_IF_ERROR(peer->Ask("g").status());
    AddCase("python/gamma", 50'000'000,
            [daemon, peer] { return peer->Ask("g").status(); });
    AddCase("numpy/gamma", 50'000'000,
            [peer] { return peer->Ask("n").status(); });
    return absl::OkStatus();
  }();
  Compare("python/gamma", {"numpy/gamma"}, "at least 3");
  if (!python.ok()) AddFact("python", python);
}

}  // namespace gammad::bench
