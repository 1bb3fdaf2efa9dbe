#ifndef GAMMAD_TESTS_BENCH_MODELLED_TILES_H_
#define GAMMAD_TESTS_BENCH_MODELLED_TILES_H_

#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <vector>

#include "common/status_macros.h"
#include "tests/bench/daemon.h"

namespace gammad::bench {

// A daemon on tiles of the test driver. They work for real until Model is
// called, so that they pass their self-tests, and then only wait.
struct ModelledTiles {
  // NOT_FOUND if the build has no test driver.
  static absl::StatusOr<ModelledTiles> Start(const std::string& name,
                                             std::vector<std::string> flags) {
    const std::string driver = Beside("../test_drivers/libze_test_driver.so");
    if (!std::filesystem::exists(driver))
      return absl::NotFoundError("there is no test driver here");
    ModelledTiles tiles = {Beside("../bench-faults-" + name), nullptr};
    std::ofstream(tiles.faults).flush();
    GAMMAD_ASSIGN_OR_RETURN(
        tiles.daemon,
        Daemon::Start("gammad", std::move(flags),
                      {"ZE_ENABLE_ALT_DRIVERS=" + driver,
                       "GAMMAD_TEST_FAULTS_FILE=" + tiles.faults,
                       "POCL_CACHE_DIR=" + Beside("../pocl-cache")}));
    return tiles;
  }

  void Model(int microseconds_for_a_launch, bool copies_too = false) const {
    std::ofstream(faults) << "ze:*=modelled-" << microseconds_for_a_launch
                          << (copies_too ? ",ze:*=copy-engine" : "");
  }

  std::string faults;
  std::shared_ptr<Daemon> daemon;
};

}  // namespace gammad::bench

#endif  // GAMMAD_TESTS_BENCH_MODELLED_TILES_H_
