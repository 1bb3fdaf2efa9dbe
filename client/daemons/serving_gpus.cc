#include "client/daemons/serving_gpus.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/suspect_period.h"

namespace gammad {
namespace {

std::string LatestPeriod(const v1::ListDevicesResponse& node,
                         const std::string& device) {
  std::string text;
  for (const v1::Fault& fault : node.faults()) {
    if (fault.device() != device) continue;
    text =
        "; " + SuspectPeriod(absl::FromUnixMicros(fault.suspect_from_micros()),
                             absl::FromUnixMicros(fault.found_micros()));
  }
  return text;
}

}  // namespace

void ServingGpus::Add(const Address& daemon,
                      const std::set<std::string>& devices) {
  for (const std::string& id : devices) {
    // The CPU is what the others are checked against.
    if (id == "cpu:0" || id == kThisProcess) continue;
    const absl::MutexLock lock(&mutex_);
    gpus_[daemon.ToString()].insert(id);
  }
}

absl::Status ServingGpus::Check(const Connection& connection) const {
  std::set<std::string> gpus;
  {
    const absl::MutexLock lock(&mutex_);
    const auto found = gpus_.find(connection.address().ToString());
    if (found == gpus_.end()) return absl::OkStatus();
    gpus = found->second;
  }
  const absl::StatusOr<v1::ListDevicesResponse> node = connection.Greet();
  if (!node.ok()) {
    return {node.status().code(),
            absl::StrCat("cannot tell whether ", absl::StrJoin(gpus, ", "),
                         " stayed sound after serving this request: ",
                         node.status().message())};
  }
  ledger_.Hear(connection.address(), node->faults());
  for (const v1::Device& device : node->devices()) {
    if (device.has_seconds_since_mismatch() && gpus.contains(device.id()) &&
        absl::Seconds(device.seconds_since_mismatch()) < age_.Elapsed()) {
      return absl::DataLossError(absl::StrCat(
          device.id(), " served this request and has since given wrong bits",
          LatestPeriod(*node, device.id())));
    }
  }
  return absl::OkStatus();
}

absl::Status ServingGpus::Conclude(const absl::Status& outcome) const {
  if (absl::IsDataLoss(outcome)) {
    // The caller is not to hear of the same fault again in its next call.
    const absl::Status news = ledger_.Look();
    return news.ok() ? outcome
                     : absl::DataLossError(absl::StrCat(outcome.message(), ". ",
                                                        news.message()));
  }
  // A caller who has cancelled may not read the result.
  if (absl::IsCancelled(outcome)) return outcome;
  GAMMAD_RETURN_IF_ERROR(ledger_.Glance());
  const absl::MutexLock lock(&mutex_);
  for (const auto& [daemon, devices] : gpus_) {
    for (const std::string& device : devices)
      GAMMAD_RETURN_IF_ERROR(ledger_.LossWithin(age_, daemon, device));
  }
  return outcome;
}

}  // namespace gammad
