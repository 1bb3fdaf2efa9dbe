#include "server/pool/device_health.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "server/pool/fault_log.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

constexpr absl::Duration kLoadMemory = absl::Seconds(2);

}  // namespace

double DeviceStatus::Load() const {
  return std::min(
      1.0, load * std::exp(-absl::FDivDuration(loaded.Elapsed(), kLoadMemory)));
}

DeviceHealth::DeviceHealth(const Devices& devices) {
  for (const auto& device : devices)
    statuses_.push_back({.info = &device->info()});
}

void DeviceHealth::MarkHealthy(size_t device, Conversions conversions) {
  DeviceStatus& status = statuses_[device];
  if (status.quarantines != 0)
    spdlog::info("{} passed its self-test and serves again", status.info->id);
  if (!status.healthy && status.info->is_gpu()) ++healthy_gpus_;
  status.healthy = true;
  status.tested = DaemonTime();
  status.faulty = false;
  status.reason.clear();
  status.conversions = conversions;
}

void DeviceHealth::Quarantine(size_t device, const absl::Status& cause) {
  DeviceStatus& status = statuses_[device];
  if (status.healthy && status.info->is_gpu()) --healthy_gpus_;
  if (status.healthy || status.quarantines == 0) ++status.quarantines;
  status.healthy = false;
  status.reason = std::string(cause.message());
  spdlog::warn("{} is quarantined: {}", status.info->id, status.reason);
}

void DeviceHealth::RecordSlice(size_t device, uint64_t samples,
                               absl::Duration time,
                               const QueueCounters& counters) {
  DeviceStatus& status = statuses_[device];
  status.samples += samples;
  status.checks += counters.checks;
  status.busy_time += time;
  status.copy_time += counters.copy_time;
  status.load = status.Load() +
                absl::FDivDuration(time, kLoadMemory * status.info->queues);
  status.loaded = {};
}

bool DeviceHealth::MayServe(size_t device, const Selection& selection) const {
  return statuses_[device].healthy &&
         selection.Admits(*statuses_[device].info, healthy_gpus_ != 0);
}

absl::Status DeviceHealth::CheckAny(const Selection& selection) const {
  for (size_t i = 0; i < statuses_.size(); ++i) {
    if (MayServe(i, selection)) return absl::OkStatus();
  }
  // A caller who named no device is told to wait: one may come back.
  return {selection.by_default ? absl::StatusCode::kUnavailable
                               : absl::StatusCode::kFailedPrecondition,
          "no device of the request is healthy; `gammactl devices` says why"};
}

absl::Status DeviceHealth::CheckEach(const Selection& selection) const {
  for (const std::string& name : selection.names) {
    const DeviceStatus* best = nullptr;
    for (const DeviceStatus& status : statuses_) {
      if (Selection::Means(name, *status.info) &&
          (best == nullptr || status.healthy))
        best = &status;
    }
    if (best == nullptr) {
      if (statuses_.empty())
        return absl::FailedPreconditionError(absl::StrCat(
            "devices has ", name, ", but this node has no such device"));
      return absl::FailedPreconditionError(absl::StrCat(
          "devices has ", name, ", but this daemon's devices are: ",
          absl::StrJoin(statuses_, ", ", [](std::string* out, const auto& s) {
            out->append(s.info->id);
          })));
    }
    if (!best->healthy) {
      return absl::FailedPreconditionError(
          absl::StrCat("devices has ", name, ", which has no healthy device: ",
                       best->info->id, " is quarantined: ", best->reason));
    }
  }
  return CheckAny(selection);
}

}  // namespace gammad
