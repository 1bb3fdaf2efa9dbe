// Measured rates, as a table and as JSON.
#ifndef GAMMAD_CLI_BENCH_RATES_H_
#define GAMMAD_CLI_BENCH_RATES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "nlohmann/json.hpp"

namespace gammad::bench {

struct Rate {
  uint64_t count = 0;  // Samples in one call.
  double median = 0;   // Samples a second.
  // The standard deviation over the mean, if there were several turns.
  std::optional<double> spread;
};

using Rates = std::map<std::string, Rate>;

std::string TableOf(const Rates& rates);
nlohmann::ordered_json JsonOf(const Rates& rates);

}  // namespace gammad::bench

#endif  // GAMMAD_CLI_BENCH_RATES_H_
