#include "stats/verify.h"

#include <algorithm>
#include <iostream>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cli/gammactl/call.h"
#include "cli/gammactl/commands.h"
#include "cli/gammactl/progress.h"
#include "cli/gammactl/report.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "kernels/work/work.h"
#include "nlohmann/json.hpp"
#include "stats/gamma.h"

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
      : calls_(client, {id}), id_(id), tally_(tally) {}

  absl::Status Fill(const Work& work, void* out) override {
    return calls_.Fill({{work, {static_cast<int64_t>(work.count)}, {}}}, out);
  }

  absl::StatusOr<Moments> MomentsOf(const Work& work) override {
    GAMMAD_ASSIGN_OR_RETURN(const MomentsResult result,
                            FindMoments(calls_, work, Advance(work)));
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
      const Work& work, const std::vector<double>& edges) override {
    GAMMAD_ASSIGN_OR_RETURN(HistogramResult result,
                            FindHistogram(calls_, work, edges, Advance(work)));
    result.counts.insert(result.counts.begin(), result.below);
    result.counts.push_back(result.above);
    return result.counts;
  }

 private:
  Progress Advance(const Work& work) {
    const double before = tally_.done;
    tally_.done += static_cast<double>(work.count);
    return [this, before](uint64_t done) {
      return tally_.meter(static_cast<uint64_t>(
          (before + static_cast<double>(done)) * tally_.per_sample));
    };
  }

  const DaemonCalls calls_;
  const std::string& id_;
  Tally& tally_;
};

struct DeviceVerdict {
  DeviceReport device;
  std::vector<std::vector<stats::Check>> rows = {};  // One for each case.
  std::vector<std::string> findings = {};
};

absl::StatusOr<std::vector<Work>> GammaSweepOf(const Arguments& arguments,
                                               uint64_t count, uint64_t seed) {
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

absl::StatusOr<std::vector<Work>> SweepOf(const Arguments& arguments) {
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
  std::set<DistributionNumber> chosen;
  for (const absl::string_view name :
       absl::StrSplit(arguments.distribution, ',')) {
    if (name == "all") {
      for (const DistributionInfo& info : kDistributions)
        chosen.insert(info.number);
      continue;
    }
    GAMMAD_ASSIGN_OR_RETURN(
        const DistributionNumber number,
        DistributionNamed(absl::StripAsciiWhitespace(name)));
    chosen.insert(number);
  }
  std::vector<Work> sweep;
  if (chosen.erase(kGamma) != 0) {
    GAMMAD_ASSIGN_OR_RETURN(sweep, GammaSweepOf(arguments, count, seed));
  } else if (arguments.shapes) {
    return absl::InvalidArgumentError(
        "--shapes is for gamma, which --distribution leaves out");
  }
  for (const DistributionNumber number : chosen)
    std::ranges::move(
        stats::MakeFamilySweep(number, count, seed, 2 * sweep.size()),
        std::back_inserter(sweep));
  return sweep;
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

absl::Status Sweep(const Client& client, const std::vector<Work>& sweep,
                   std::vector<DeviceVerdict>& verdicts) {
  const double total = 2.0 * sweep[0].count * sweep.size() * verdicts.size();
  const double per_sample = std::min(1.0, 0x1p63 / total);
  Tally tally = {ProgressMeter(static_cast<uint64_t>(total * per_sample)),
                 per_sample};
  for (const Work& work : sweep) {
    stats::CaseTest test(work, sweep.size());
    const std::string where =
        work.distribution == kGamma
            ? absl::StrCat("at shape ", Shortest(stats::ShapeOf(work)))
            : absl::StrCat("for ", InfoOf(work.distribution).name, " with ",
                           ParametersOf(work));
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

std::string TableOf(const std::vector<Work>& sweep,
                    const DeviceVerdict& verdict) {
  std::string table;
  for (size_t i = 0; i < verdict.rows.size(); ++i) {
    const Work& work = sweep[i];
    const bool gamma = work.distribution == kGamma;
    if (i == 0 || work.distribution != sweep[i - 1].distribution) {
      absl::StrAppend(&table,
                      gamma ? "  SHAPE    "
                            : absl::StrCat("  ", InfoOf(work.distribution).name,
                                           "\n           "),
                      "   MEAN    VAR    3RD    4TH   CHI2  LOWER  UPPER   "
                      "DUPS SERIAL   SEED STREAM  BYTES\n");
    }
    const char* const log = work.log ? " log" : "";
    absl::StrAppendFormat(
        &table, "  %-9s",
        gamma ? absl::StrCat(stats::ShapeOf(work), log) : log);
    for (const stats::Check& check : verdict.rows[i]) {
      absl::StrAppendFormat(&table, " %6s",
                            (check.passed ? "" : "*") + check.figure);
    }
    absl::StrAppend(&table, gamma ? "" : "  " + ParametersOf(work), "\n");
  }
  return table;
}

void PrintVerdicts(const std::vector<Work>& sweep,
                   const std::vector<DeviceVerdict>& verdicts) {
  std::string last_table;
  for (const DeviceVerdict& verdict : verdicts) {
    const std::string table = TableOf(sweep, verdict);
    const bool same = !table.empty() && table == last_table;
    std::cout << verdict.device.id << " (" << verdict.device.name
              << (verdict.device.driver.empty() ? "" : ", driver for ")
              << verdict.device.driver << ") "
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
      << " draws for each row and device, with --seed " << sweep[0].seed
      << ".\n"
      << FalseAlarmNote() << "\n";
}

void PrintVerdictsJson(const std::vector<Work>& sweep,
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
      const Work& work = sweep[i];
      const DistributionInfo& info = InfoOf(work.distribution);
      Json& one = shapes.emplace_back(Json{{"distribution", info.name}});
      for (size_t k = 0; k < info.parameters().size(); ++k)
        one[info.slots[k].name] = work.row && k == 0
                                      ? Json(*work.row)
                                      : Json(work.operands[k].scalar);
      if (work.component) one["component"] = *work.component;
      one.update({{"stream", work.stream},
                  {"log", work.log},
                  {"checks", ToJson(rows[i])}});
    }
    json["devices"].push_back({{"id", device.id},
                               {"name", device.name},
                               {"driver", device.driver},
                               {"passed", findings.empty()},
                               {"shapes", shapes}});
  }
  std::cout << json.dump(2) << "\n";
}

}  // namespace

absl::Status RunVerify(const Arguments& arguments) {
  GAMMAD_ASSIGN_OR_RETURN(const std::vector<Work> sweep, SweepOf(arguments));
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
