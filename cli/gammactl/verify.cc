#include "stats/verify.h"

#include <algorithm>
#include <iostream>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cli/gammactl/commands.h"
#include "cli/gammactl/progress.h"
#include "cli/gammactl/report.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "nlohmann/json.hpp"

namespace gammad::cli {
namespace {

// The summaries are what takes time, so their samples measure the progress.
struct Tally {
  ProgressMeter meter;
  double per_sample;  // In the meter's units, which must fit in 64 bits.
  double done = 0;
};

class DeviceSubject final : public stats::Subject {
 public:
  DeviceSubject(const Client& client, const std::string& id, Tally& tally)
      : client_(client), id_(id), tally_(tally) {}

  absl::Status Fill(const Spec& spec, void* out) override {
    return client_.FillBytes(RequestFor(spec), out).status();
  }

  absl::StatusOr<Moments> MomentsOf(const Spec& spec) override {
    GAMMAD_ASSIGN_OR_RETURN(const MomentsResult result,
                            client_.Moments(RequestFor(spec), Advance(spec)));
    // Otherwise several nodes, or this process, could stand in for it.
    if (result.devices != std::set{id_}) {
      return absl::InvalidArgumentError(absl::StrCat(
          "a request for ", id_, " ran on ",
          absl::StrJoin(result.devices, ", "),
          "; verify tests one daemon, so name just that with --server"));
    }
    return result.moments;
  }

  absl::StatusOr<std::vector<uint64_t>> Counts(
      const Spec& spec, const std::vector<double>& edges) override {
    GAMMAD_ASSIGN_OR_RETURN(
        HistogramResult result,
        client_.Histogram(RequestFor(spec), edges, Advance(spec)));
    result.counts.insert(result.counts.begin(), result.below);
    result.counts.push_back(result.above);
    return result.counts;
  }

 private:
  Request RequestFor(const Spec& spec) const {
    return {spec.shape, spec.scale,        std::nullopt, spec.count,
            spec.seed,  spec.stream,       spec.offset,  spec.dtype,
            spec.log,   kAlgorithmVersion, {id_}};
  }

  Progress Advance(const Spec& spec) {
    const double before = tally_.done;
    tally_.done += static_cast<double>(spec.count);
    return [this, before](uint64_t done) {
      return tally_.meter(static_cast<uint64_t>(
          (before + static_cast<double>(done)) * tally_.per_sample));
    };
  }

  const Client& client_;
  const std::string& id_;
  Tally& tally_;
};

struct DeviceVerdict {
  DeviceReport device;
  std::vector<std::vector<stats::Check>> rows = {};  // One for each shape.
  std::vector<std::string> findings = {};
};

absl::StatusOr<std::vector<Spec>> SweepOf(const Arguments& arguments) {
  GAMMAD_ASSIGN_OR_RETURN(
      const uint64_t count,
      ParseWhole("--count", arguments.count.value_or("1e7")));
  if (count < stats::kFewestToVerify || count > kIndexLimit) {
    return absl::InvalidArgumentError(
        absl::StrCat("--count is ", count, "; it must be from ",
                     stats::kFewestToVerify, " to 2^56"));
  }
  GAMMAD_ASSIGN_OR_RETURN(
      const uint64_t seed,
      arguments.seed ? ParseWhole("--seed", *arguments.seed) : DrawSeed());
  if (!arguments.shapes)
    return stats::MakeSweep(stats::DefaultShapes(), count, seed);
  std::vector<double> shapes;
  for (const absl::string_view text : absl::StrSplit(*arguments.shapes, ',')) {
    GAMMAD_ASSIGN_OR_RETURN(shapes.emplace_back(),
                            ParseReal("an entry of --shapes", text));
    if (!(shapes.back() >= 1e-12 && shapes.back() <= 1e15)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "--shapes has ", Quoted(text), "; each must be from 1e-12 to 1e15"));
    }
  }
  return stats::MakeSweep(shapes, count, seed);
}

absl::StatusOr<std::vector<DeviceVerdict>> ChooseDevices(
    const NodeReport& node, std::vector<std::string> names) {
  const auto means = [](const std::string& name, const DeviceReport& device) {
    return name == device.id || name == device.backend || name == "auto";
  };
  for (std::string& name : names) {
    name = absl::AsciiStrToLower(absl::StripAsciiWhitespace(name));
    if (std::ranges::none_of(node.devices, std::bind_front(means, name))) {
      return absl::InvalidArgumentError(
          absl::StrCat("--devices has ", Quoted(name),
                       ", which the daemon lacks; see gammactl devices"));
    }
  }
  std::vector<DeviceVerdict> verdicts;
  for (const DeviceReport& device : node.devices) {
    const auto wanted = [&](const auto& name) { return means(name, device); };
    if (!names.empty() && std::ranges::none_of(names, wanted)) continue;
    verdicts.push_back({device});
    if (!device.healthy)
      verdicts.back().findings.push_back("it is quarantined: " + device.reason);
  }
  return verdicts;
}

absl::Status Sweep(const Client& client, const std::vector<Spec>& sweep,
                   std::vector<DeviceVerdict>& verdicts) {
  const double total = 2.0 * sweep[0].count * sweep.size() * verdicts.size();
  const double per_sample = std::min(1.0, 0x1p63 / total);
  Tally tally = {ProgressMeter(static_cast<uint64_t>(total * per_sample)),
                 per_sample};
  for (const Spec& spec : sweep) {
    stats::ShapeTest test(spec, sweep.size());
    const std::string where = absl::StrCat("at shape ", Shortest(spec.shape));
    for (auto& [device, rows, findings] : verdicts) {
      if (!device.healthy) continue;
      DeviceSubject subject(client, device.id, tally);
      const absl::StatusOr<std::vector<stats::Check>> row = test.Run(subject);
      // The daemon has found the fault first.
      if (absl::IsDataLoss(row.status()) ||
          absl::IsFailedPrecondition(row.status())) {
        findings.push_back(absl::StrCat(where, ", ", row.status().message()));
        device.healthy = false;
        continue;
      }
      GAMMAD_RETURN_IF_ERROR(row.status());
      rows.push_back(*row);
      for (const stats::Check& check : *row) {
        if (check.passed) continue;
        findings.push_back(
            absl::StrCat(where, ", ", check.name, ": ", check.detail));
      }
    }
  }
  return absl::OkStatus();
}

std::string TableOf(const std::vector<Spec>& sweep,
                    const DeviceVerdict& verdict) {
  std::string table =
      "  SHAPE       MEAN    VAR    3RD    4TH   CHI2  LOWER  UPPER   DUPS "
      "SERIAL   SEED STREAM  BYTES\n";
  for (size_t i = 0; i < verdict.rows.size(); ++i) {
    absl::StrAppendFormat(
        &table, "  %-9s",
        absl::StrCat(sweep[i].shape, sweep[i].log ? " log" : ""));
    for (const stats::Check& check : verdict.rows[i]) {
      absl::StrAppendFormat(&table, " %6s",
                            (check.passed ? "" : "*") + check.figure);
    }
    table += "\n";
  }
  return verdict.rows.empty() ? "" : table;
}

void PrintVerdicts(const std::vector<Spec>& sweep,
                   const std::vector<DeviceVerdict>& verdicts) {
  std::string last_table;
  for (const DeviceVerdict& verdict : verdicts) {
    const std::string table = TableOf(sweep, verdict);
    const bool same = !table.empty() && table == last_table;
    std::cout << verdict.device.id << " (" << verdict.device.name << ") "
              << (verdict.findings.empty() ? "passed" : "FAILED")
              << (same ? ", with the same figures\n" : "\n" + table);
    if (!table.empty()) last_table = table;
    for (const std::string& finding : verdict.findings)
      std::cout << "  " << finding << "\n";
  }
  std::cout
      << "\nMoments and correlations are in standard errors, and SERIAL is the "
         "worst of 14 lags.\n"
         "CHI2 and the tails are p-values. DUPS counts the repeated values.\n"
      << Grouped(sweep[0].count)
      << " draws for each shape and device, with --seed " << sweep[0].seed
      << ".\n"
      << FalseAlarmNote() << "\n";
}

void PrintVerdictsJson(const std::vector<Spec>& sweep,
                       const std::vector<DeviceVerdict>& verdicts,
                       bool passed) {
  using Json = nlohmann::ordered_json;
  Json json = {{"passed", passed},
               {"findings", Json::array()},
               {"seed", sweep[0].seed},
               {"count", sweep[0].count},
               {"false_alarm_rate", stats::kFalseAlarmRate},
               {"devices", Json::array()}};
  for (const auto& [device, rows, findings] : verdicts) {
    for (const std::string& message : findings)
      json["findings"].push_back({{"device", device.id}, {"message", message}});
    Json shapes = Json::array();
    for (size_t i = 0; i < rows.size(); ++i) {
      shapes.push_back({{"shape", sweep[i].shape},
                        {"scale", sweep[i].scale},
                        {"stream", sweep[i].stream},
                        {"log", sweep[i].log},
                        {"checks", ToJson(rows[i])}});
    }
    json["devices"].push_back(
        {{"id", device.id}, {"passed", findings.empty()}, {"shapes", shapes}});
  }
  std::cout << json.dump(2) << "\n";
}

}  // namespace

absl::Status RunVerify(const Arguments& arguments) {
  GAMMAD_ASSIGN_OR_RETURN(const std::vector<Spec> sweep, SweepOf(arguments));
  GAMMAD_ASSIGN_OR_RETURN(const Client client,
                          Client::Connect(arguments.client));
  GAMMAD_ASSIGN_OR_RETURN(const NodeReport node, client.ListDevices());
  GAMMAD_ASSIGN_OR_RETURN(std::vector<DeviceVerdict> verdicts,
                          ChooseDevices(node, arguments.devices));
  GAMMAD_RETURN_IF_ERROR(Sweep(client, sweep, verdicts));
  const auto failed = std::ranges::count_if(
      verdicts, [](const auto& verdict) { return !verdict.findings.empty(); });
  if (arguments.json) {
    PrintVerdictsJson(sweep, verdicts, failed == 0);
  } else {
    PrintVerdicts(sweep, verdicts);
    std::cout << (failed == 0 ? "Passed.\n" : "Failed.\n");
  }
  if (failed == 0) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat(failed, " of ", verdicts.size(), " devices failed"));
}

}  // namespace gammad::cli
