#include "client/serving_gpus.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace gammad {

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
  for (const v1::Device& device : node->devices()) {
    if (device.has_seconds_since_mismatch() && gpus.contains(device.id()) &&
        absl::Seconds(device.seconds_since_mismatch()) < age_.Elapsed()) {
      return absl::DataLossError(
          absl::StrCat(device.id(),
                       " served this request and has since given wrong bits; "
                       "the daemon's log has the suspect period"));
    }
  }
  return absl::OkStatus();
}

}  // namespace gammad
