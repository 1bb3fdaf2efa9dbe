// calls, cancel and usage.

#include "client/daemons/control.h"

#include <algorithm>
#include <iostream>

#include "absl/strings/str_format.h"
#include "cli/gammactl/commands.h"
#include "common/text.h"
#include "nlohmann/json.hpp"

namespace gammad::cli {
namespace {

using Cells = std::vector<std::string>;

// Cells hold callers' own words, so each is escaped.
void PrintColumns(std::vector<Cells> lines) {
  std::vector<size_t> widths(lines.front().size());
  for (Cells& line : lines) {
    for (size_t i = 0; i < line.size(); ++i) {
      line[i] = line[i].empty() ? "-" : Escaped(line[i]);
      widths[i] = std::max(widths[i], line[i].size());
    }
  }
  for (const Cells& line : lines) {
    for (size_t i = 0; i + 1 < line.size(); ++i)
      std::cout << absl::StrFormat("%-*s  ", widths[i], line[i]);
    std::cout << line.back() << "\n";
  }
}

double ProgressOf(const RequestReport& request) {
  return request.count == 0 ? 0 : 1.0 * request.done / request.count;
}

std::string InSeconds(double seconds) {
  return absl::StrFormat("%.1fs", seconds);
}

std::string InMebibytes(uint64_t bytes) {
  return Grouped((bytes + (1 << 19)) >> 20) + "MiB";
}

nlohmann::ordered_json AsJson(const RequestReport& request) {
  return {{"id", request.id},
          {"tenant", request.tenant},
          {"job", request.job},
          {"work", request.work},
          {"count", request.count},
          {"done", request.done},
          {"progress", ProgressOf(request)},
          {"device_seconds", request.device_seconds},
          {"seconds", request.seconds},
          {"daemon", request.daemon}};
}

Cells AsCells(const RequestReport& request) {
  return {request.id,
          request.tenant,
          request.job,
          request.work,
          Grouped(request.count),
          absl::StrFormat("%.1f%%", 100 * ProgressOf(request)),
          InSeconds(request.device_seconds),
          InSeconds(request.seconds)};
}

nlohmann::ordered_json AsJson(const TenantReport& tenant) {
  return {{"tenant", tenant.tenant},
          {"running_calls", tenant.running_calls},
          {"memory_bytes", tenant.memory_bytes},
          {"calls", tenant.calls},
          {"samples", tenant.samples},
          {"bytes", tenant.bytes},
          {"device_seconds", tenant.device_seconds},
          {"queue_seconds", tenant.queue_seconds},
          {"daemon", tenant.daemon}};
}

Cells AsCells(const TenantReport& tenant) {
  return {tenant.tenant,
          Grouped(tenant.running_calls),
          InMebibytes(tenant.memory_bytes),
          Grouped(tenant.calls),
          Grouped(tenant.samples),
          InMebibytes(tenant.bytes),
          InSeconds(tenant.device_seconds),
          InSeconds(tenant.queue_seconds)};
}

// If only some of the daemons answered, it prints their rows and then fails.
template <typename Row>
absl::Status PrintListing(const Listing<Row>& listing, bool as_json,
                          const char* name, Cells headings) {
  if (listing.daemons == 0) return listing.status;
  if (as_json) {
    nlohmann::ordered_json json = {{name, nlohmann::json::array()}};
    for (const Row& row : listing.rows) json[name].push_back(AsJson(row));
    std::cout << json.dump(2, ' ', /*ensure_ascii=*/true,
                           nlohmann::json::error_handler_t::replace)
              << "\n";
  } else {
    const bool several = listing.daemons > 1 || !listing.status.ok();
    if (several) headings.emplace_back("DAEMON");
    std::vector<Cells> lines = {headings};
    for (const Row& row : listing.rows) {
      lines.push_back(AsCells(row));
      if (several) lines.back().push_back(row.daemon);
    }
    PrintColumns(std::move(lines));
  }
  if (listing.omitted != 0)
    std::cerr << Grouped(listing.omitted) << " more are not shown.\n";
  return listing.status;
}

}  // namespace

absl::Status RunCalls(const Arguments& arguments) {
  return PrintListing(ListCalls(arguments.client), arguments.json, "calls",
                      {"ID", "TENANT", "JOB", "WORK", "SAMPLES", "PROGRESS",
                       "DEVICE_TIME", "AGE"});
}

absl::Status RunUsage(const Arguments& arguments) {
  return PrintListing(ListUsage(arguments.client), arguments.json, "tenants",
                      {"TENANT", "RUNNING", "MEMORY", "CALLS", "SAMPLES",
                       "DELIVERED", "DEVICE_TIME", "QUEUE_TIME"});
}

absl::Status RunCancel(const Arguments& arguments) {
  absl::Status status = CancelCall(arguments.client, arguments.request_id);
  if (absl::IsNotFound(status))
    return absl::InvalidArgumentError(status.message());
  if (!status.ok()) return status;
  if (arguments.json) {
    const nlohmann::ordered_json json = {{"id", arguments.request_id},
                                         {"cancelled", true}};
    std::cout << json.dump(2) << "\n";
  } else {
    std::cout << "Cancelled " << arguments.request_id << ".\n";
  }
  return status;
}

}  // namespace gammad::cli
