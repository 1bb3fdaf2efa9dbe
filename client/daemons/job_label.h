#ifndef GAMMAD_CLIENT_DAEMONS_JOB_LABEL_H_
#define GAMMAD_CLIENT_DAEMONS_JOB_LABEL_H_

#include <cstdlib>
#include <string>

#include "absl/strings/str_cat.h"
#include "proto/headers.h"

namespace gammad {

// The batch job or the pod that this process is in, as its variables have it.
// Empty if it is in none.
inline std::string JobLabel() {
  const auto variable = [](const char* name) -> std::string {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
    return value == nullptr ? "" : value;
  };
  const std::string pod =
      variable("KUBERNETES_SERVICE_HOST").empty() ? "" : variable("HOSTNAME");
  for (const auto& [prefix, name] :
       {std::pair("", variable("GAMMAD_JOB")),
        std::pair("slurm:", variable("SLURM_JOB_ID")),
        std::pair("pbs:", variable("PBS_JOBID")), std::pair("pod:", pod)}) {
    if (!name.empty()) return absl::StrCat(prefix, name).substr(0, kLongestJob);
  }
  return "";
}

}  // namespace gammad

#endif  // GAMMAD_CLIENT_DAEMONS_JOB_LABEL_H_
