// Many tiles and many daemons, with test drivers whose launches only wait.

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "gammad/gammad.hpp"
#include "tests/bench/bench.h"
#include "tests/bench/modelled_tiles.h"

namespace gammad::bench {
namespace {

// A modelled tile gives every scenario the result 0, so its checks pass.
Distribution ModelOfZeros() {
  return *Model::Create("return 0 * gamma(2) * gamma(3) * gamma(4)");
}

// The driver can tell which blocks of a histogram will be checked.
absl::StatusOr<double> RateOf(const Client& client, const Distribution& what,
                              const std::string& devices, uint64_t count) {
  const Stopwatch running;
  GAMMAD_RETURN_IF_ERROR(
      Sampler(client, what)
          .Histogram({.count = count, .devices = {devices}}, {1, 2})
          .status());
  return static_cast<double>(count) / absl::ToDoubleSeconds(running.Elapsed());
}

// Each of a tile's queues tests a module when it first uses it.
absl::StatusOr<ModelledTiles> StartTested(int count, const Distribution& what) {
  GAMMAD_ASSIGN_OR_RETURN(
      ModelledTiles tiles,
      ModelledTiles::Start("scaling",
                           {count == 1 ? "--devices=ze:0" : "--devices=ze"}));
  for (int i = 0; i < 4 * count; ++i)
    GAMMAD_RETURN_IF_ERROR(
        RateOf(tiles.daemon->client(), what, absl::StrFormat("ze:%d", i / 4), 1)
            .status());
  return tiles;
}

absl::StatusOr<std::string> TwelveTiles(const Distribution& what,
                                        uint64_t each) {
  GAMMAD_ASSIGN_OR_RETURN(const auto tiles, StartTested(12, what));
  const std::shared_ptr<Daemon>& daemon = tiles.daemon;
  tiles.Model(2000);
  GAMMAD_RETURN_IF_ERROR(RateOf(daemon->client(), what, "ze", each).status());
  GAMMAD_ASSIGN_OR_RETURN(const double one,
                          RateOf(daemon->client(), what, "ze:0", each));
  GAMMAD_ASSIGN_OR_RETURN(const double twelve,
                          RateOf(daemon->client(), what, "ze", 12 * each));
  return absl::StrFormat(
      "SIMULATED, with 2 ms for each launch: twelve tiles give %.2f times the "
      "rate of one; target: at least 11",
      twelve / one);
}

absl::StatusOr<std::string> SixtyFourDaemons() {
  const Distribution what = ModelOfZeros();
  std::vector<ModelledTiles> nodes(64);
  std::vector<std::string> addresses;
  for (ModelledTiles& node : nodes) {
    GAMMAD_ASSIGN_OR_RETURN(node, StartTested(1, what));
    addresses.push_back(node.daemon->address());
  }
  GAMMAD_ASSIGN_OR_RETURN(
      const Client client,
      Client::Connect({.server = absl::StrJoin(addresses, ",")}));
  nodes[0].Model(20000);  // They share their file of faults.
  constexpr uint64_t kEach = 1 << 21;
  GAMMAD_RETURN_IF_ERROR(RateOf(client, what, "ze", 8 * kEach).status());
  GAMMAD_ASSIGN_OR_RETURN(const double one,
                          RateOf(nodes[0].daemon->client(), what, "ze", kEach));
  GAMMAD_ASSIGN_OR_RETURN(const double all,
                          RateOf(client, what, "ze", 64 * kEach));
  return absl::StrFormat(
      "SIMULATED, with 20 ms for each launch: 64 daemons of one tile give %.1f "
      "times the rate of one",
      all / one);
}

}  // namespace

void AddScalingCases() {
  if (!std::filesystem::exists(Beside("../test_drivers/libze_test_driver.so")))
    return;
  AddExperiment("simulated/twelve_tiles", [] {
    return TwelveTiles({"gamma", {{"shape", 1.0}}}, uint64_t{1} << 32);
  });
  AddExperiment("simulated/twelve_tiles_model",
                [] { return TwelveTiles(ModelOfZeros(), 1 << 23); });
  AddExperiment("simulated/64_daemons_model", SixtyFourDaemons);
}

}  // namespace gammad::bench
