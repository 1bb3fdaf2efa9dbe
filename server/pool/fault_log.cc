#include "server/pool/fault_log.h"

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <utility>

#include "absl/time/clock.h"
#include "common/stopwatch.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

constexpr size_t kMostFaults = 256;

// A device's two oldest periods become one, so no suspect time is forgotten.
void Shorten(std::vector<Fault>& faults) {
  for (auto first = faults.begin(); first != faults.end(); ++first) {
    const auto second = std::ranges::find(first + 1, faults.end(),
                                          first->device, &Fault::device);
    if (second == faults.end()) continue;
    second->suspect_from = std::min(first->suspect_from, second->suspect_from);
    faults.erase(first);
    return;
  }
}

}  // namespace

absl::Time DaemonTime() {
  static const absl::Time kStart = absl::Now();
  static const Stopwatch kRunning;
  return kStart + kRunning.Elapsed();
}

void FaultLog::KeepIn(const std::string& path) {
  const absl::MutexLock lock(&mutex_);
  path_ = path;
  std::ifstream file(path);
  std::string device;
  for (int64_t from = 0, found = 0;
       faults_.size() < kMostFaults &&
       file >> std::setw(32) >> device >> from >> found;) {
    faults_.push_back(
        {device, absl::FromUnixMicros(from), absl::FromUnixMicros(found)});
  }
}

bool FaultLog::outlasts_restarts() const {
  const absl::MutexLock lock(&mutex_);
  return !path_.empty();
}

void FaultLog::Add(Fault fault) {
  const absl::MutexLock lock(&mutex_);
  faults_.push_back(std::move(fault));
  if (faults_.size() > kMostFaults) Shorten(faults_);
  if (path_.empty()) return;
  // Over the old text, so that it is never empty if the daemon dies.
  std::fstream file(path_, std::ios::in | std::ios::out);
  for (const Fault& each : faults_) {
    file << std::setw(16) << each.device << ' '
         << absl::ToUnixMicros(each.suspect_from) << ' '
         << absl::ToUnixMicros(each.found) << '\n';
  }
  if (!file.flush()) spdlog::error("cannot record the fault in {}", path_);
}

void FaultLog::Announce() {
  const absl::MutexLock lock(&listeners_mutex_);
  for (const auto& [key, listener] : listeners_) listener();
}

std::vector<Fault> FaultLog::List() const {
  const absl::MutexLock lock(&mutex_);
  return faults_;
}

void FaultLog::Listen(const void* key, Listener listener) {
  const absl::MutexLock lock(&listeners_mutex_);
  listener();
  listeners_[key] = std::move(listener);
}

void FaultLog::Forget(const void* key) {
  const absl::MutexLock lock(&listeners_mutex_);
  listeners_.erase(key);
}

}  // namespace gammad
