#include "cli/bench/rates.h"

#include "absl/strings/str_format.h"

namespace gammad::bench {

std::string TableOf(const Rates& rates) {
  std::string table = absl::StrFormat("%-40s %12s %7s %12s\n", "CASE",
                                      "M SAMPLES/S", "SPREAD", "MS A CALL");
  for (const auto& [name, rate] : rates) {
    absl::StrAppendFormat(
        &table, "%-40s %12.*f %7s %12.3f\n", name, rate.median < 1e6 ? 3 : 1,
        rate.median / 1e6,
        rate.spread ? absl::StrFormat("%.1f%%", 100 * *rate.spread) : "once",
        1000 * static_cast<double>(rate.count) / rate.median);
  }
  return table;
}

nlohmann::ordered_json JsonOf(const Rates& rates) {
  using Json = nlohmann::ordered_json;
  Json json = Json::array();
  for (const auto& [name, rate] : rates) {
    json.push_back({{"name", name},
                    {"count", rate.count},
                    {"samples_per_second", rate.median},
                    {"spread", rate.spread ? Json(*rate.spread) : Json()}});
  }
  return json;
}

}  // namespace gammad::bench
