#include "server/pool/pool.h"

#include <algorithm>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "server/backends/backends.h"
#include "server/backends/cpu/cpu_device.h"
#include "server/pool/self_test.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

// GPUs are checked against the CPU's kernel, even where it serves no request.
absl::Status CheckCpuKernel() {
  GAMMAD_ASSIGN_OR_RETURN(const Devices cpu, FindCpuDevices({}));
  const absl::Status status = Prove(*cpu.front()).status();
  if (status.ok()) return status;
  return absl::DataLossError(
      absl::StrCat("the CPU fails its self-test, so no device can be trusted: ",
                   status.message()));
}

}  // namespace

absl::StatusOr<Devices> FindDevices(const Selection& selection,
                                    const BackendOptions& options) {
  Devices devices;
  for (const Backend& backend : Backends()) {
    const bool named =
        std::ranges::any_of(selection.names, [&](const std::string& name) {
          return name.substr(0, name.find(':')) == backend.name;
        });
    if (!named && !selection.automatic) continue;
    absl::StatusOr<Devices> found = backend.find_devices(options);
    if (!found.ok()) {
      const std::string why = absl::StrCat(
          "there is no ", backend.name, " device: ", found.status().message());
      if (named) return absl::FailedPreconditionError(why);
      spdlog::info("{}", why);
      continue;
    }
    for (auto& device : *found) {
      if (selection.automatic || selection.Names(device->info())) {
        devices.push_back(std::move(device));
      }
    }
  }
  return devices;
}

Pool::Pool(Devices devices, Selection selection)
    : devices_(std::move(devices)),
      selection_(std::move(selection)),
      scheduler_(devices_),
      untested_(static_cast<int>(devices_.size())) {}

Pool::~Pool() { Stop(); }

absl::StatusOr<std::unique_ptr<Pool>> Pool::Start(Devices devices,
                                                  Selection selection) {
  GAMMAD_RETURN_IF_ERROR(CheckCpuKernel());
  auto pool =
      absl::WrapUnique(new Pool(std::move(devices), std::move(selection)));
  for (size_t i = 0; i < pool->devices_.size(); ++i) {
    pool->keepers_.emplace_back(&Pool::Keep, pool.get(), i);
  }
  pool->untested_.Wait();
  GAMMAD_RETURN_IF_ERROR(pool->scheduler_.Check(pool->selection_));
  return pool;
}

void Pool::Keep(size_t device) {
  const absl::StatusOr<Proof> proof = Prove(*devices_[device]);
  if (proof.ok()) {
    scheduler_.MarkHealthy(device, proof->conversions);
  } else {
    scheduler_.Quarantine(device, proof.status());
  }
  untested_.DecrementCount();
  if (!proof.ok()) return;

  std::vector<std::jthread> others;
  for (size_t i = 1; i < proof->queues.size(); ++i) {
    others.emplace_back(
        [&, i] { scheduler_.Serve(device, *proof->queues[i]); });
  }
  scheduler_.Serve(device, *proof->queues.front());
}

absl::StatusOr<Selection> Pool::Select(
    const std::vector<std::string>& list) const {
  if (list.empty()) return selection_;
  GAMMAD_ASSIGN_OR_RETURN(Selection selection, Selection::Parse(list));
  GAMMAD_RETURN_IF_ERROR(scheduler_.Check(selection));
  return selection;
}

void Pool::Stop() {
  scheduler_.Stop();
  keepers_.clear();
}

}  // namespace gammad
