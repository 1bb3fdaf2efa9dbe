#include <iostream>

#include "absl/strings/str_format.h"
#include "cli/gammactl/commands.h"
#include "common/status_macros.h"
#include "gammad/client.h"
#include "nlohmann/json.hpp"

namespace gammad::cli {
namespace {

const char* StateOf(const DeviceReport& device) {
  return device.healthy ? "healthy" : "quarantined";
}

void PrintJson(const NodeReport& node) {
  nlohmann::ordered_json json = {{"devices", nlohmann::json::array()},
                                 {"degraded", node.degraded},
                                 {"serving", node.serving},
                                 {"version", node.version},
                                 {"memory_used", node.memory_used},
                                 {"memory_budget", node.memory_budget}};
  for (const DeviceReport& device : node.devices) {
    json["devices"].push_back({{"id", device.id},
                               {"backend", device.backend},
                               {"name", device.name},
                               {"driver", device.driver},
                               {"state", StateOf(device)},
                               {"reason", device.reason},
                               {"load", device.load},
                               {"conversions", device.conversions},
                               {"uuid", device.uuid},
                               {"pci_address", device.pci_address}});
  }
  std::cout << json.dump(2) << "\n";
}

void PrintTable(const NodeReport& node) {
  constexpr absl::string_view kRow = "%-8s %-12s %4s  %-12s %s\n";
  std::cout << absl::StrFormat(kRow, "ID", "STATE", "LOAD", "CONVERSIONS",
                               "NAME");
  for (const DeviceReport& device : node.devices) {
    std::cout << absl::StrFormat(kRow, device.id, StateOf(device),
                                 absl::StrFormat("%.0f%%", 100 * device.load),
                                 device.healthy ? device.conversions : "-",
                                 device.name);
    if (!device.healthy) std::cout << "         " << device.reason << "\n";
  }
  std::cout << absl::StrFormat("Calls and rings hold %d of %d MiB.\n",
                               node.memory_used >> 20,
                               node.memory_budget >> 20);
  if (node.degraded)
    std::cout << "The daemon is degraded: a GPU is quarantined.\n";
}

}  // namespace

absl::Status RunHealth(const Arguments& arguments) {
  ClientOptions options = arguments.client;
  if (!arguments.has_retry_for) options.retry_for = absl::ZeroDuration();
  GAMMAD_ASSIGN_OR_RETURN(const Client client, Client::Connect(options));
  GAMMAD_ASSIGN_OR_RETURN(const NodeReport node, client.ListDevices());
  if (!node.serving) {
    return absl::UnavailableError(
        "the daemon is stopping, or has no healthy device or no room for a "
        "connection");
  }
  std::cout << (node.degraded ? "serving, degraded\n" : "serving\n");
  return absl::OkStatus();
}

absl::Status RunDevices(const Arguments& arguments) {
  GAMMAD_ASSIGN_OR_RETURN(const Client client,
                          Client::Connect(arguments.client));
  GAMMAD_ASSIGN_OR_RETURN(const NodeReport node, client.ListDevices());
  arguments.json ? PrintJson(node) : PrintTable(node);
  return absl::OkStatus();
}

}  // namespace gammad::cli
