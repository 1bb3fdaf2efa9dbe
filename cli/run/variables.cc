#include "cli/run/variables.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/run/plan.h"
#include "common/text.h"

namespace gammad::launcher {
namespace {

constexpr const char* kHierarchy = "ZE_FLAT_DEVICE_HIERARCHY";

// Linux refuses a variable of 128 KiB.
constexpr size_t kLongestList = 100'000;

// ZE_AFFINITY_MASK counts cards under the COMPOSITE hierarchy and otherwise
// tiles, and the driver drops in silence what does not fit. These are the
// variables that make it read the mask as its writer meant.
Environment MeaningOfMask(const Environment& environment,
                          const std::string& choice, bool from_slurm) {
  const std::string mask = ValueOf(environment, kMaskVariable);
  if (choice == "tiles") return {{kHierarchy, "FLAT"}};
  // Slurm's plugin counts cards, in the order of their PCI addresses.
  if (from_slurm)
    return {{kHierarchy, "COMPOSITE"}, {"ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1"}};
  if (choice == "cards" || absl::StrContains(mask, '.'))
    return {{kHierarchy, "COMPOSITE"}};
  return {};
}

// gammad's own clients ignore proxies, but other gRPC clients obey them even
// for the next node, and a site's no_proxy has patterns that gRPC cannot read.
void BypassProxy(Environment& environment, const std::string& hosts) {
  environment.erase("GAMMAD_USE_PROXY");
  if (!environment.contains("grpc_proxy") &&
      !environment.contains("https_proxy") &&
      !environment.contains("http_proxy"))
    return;
  // gRPC reads only the first of the two.
  const std::string earlier = ValueOf(
      environment,
      environment.contains("no_grpc_proxy") ? "no_grpc_proxy" : "no_proxy");
  environment["no_grpc_proxy"] =
      absl::StrCat(earlier, earlier.empty() ? "" : ",", hosts);
}

}  // namespace

bool HasSlurmMask(const Environment& environment) {
  return !ValueOf(environment, kMaskVariable).empty() &&
         (environment.contains("SLURM_STEP_GPUS") ||
          environment.contains("SLURM_JOB_GPUS"));
}

Environment JobEnvironment(Environment environment, const NodeOptions& options,
                           const Folder& folder,
                           const std::vector<Address>& daemons,
                           bool nodes_have_slurm_masks) {
  std::vector<std::string> addresses;
  std::vector<std::string> hosts;
  size_t length = 0;
  for (const Address& daemon : daemons) {
    length += daemon.ToString().size() + 1;
    if (length > kLongestList) {
      Say(absl::StrCat("GAMMAD_NODES has room for only the first ",
                       addresses.size(), " nodes"));
      break;
    }
    addresses.push_back(daemon.ToString());
    hosts.push_back(Unbracketed(daemon.host));
  }
  environment["GAMMAD_SERVER"] = "unix:" + folder.PathOf(kSocketFile);
  environment["GAMMAD_NODES"] = absl::StrJoin(addresses, ",");
  environment["GAMMAD_CA"] = folder.PathOf(kAuthorityFile);
  environment["GAMMAD_TOKEN_FILE"] = folder.PathOf(kTokenFile);
  BypassProxy(environment, absl::StrJoin(hosts, ","));

  Environment meaning =
      MeaningOfMask(environment, options.ze_mask, nodes_have_slurm_masks);
  if (const std::string own = ValueOf(environment, kHierarchy);
      !own.empty() && !meaning.empty() &&
      (own == "COMPOSITE") != (meaning[kHierarchy] == "COMPOSITE")) {
    Say(absl::StrCat("the daemons read ZE_AFFINITY_MASK under ",
                     meaning[kHierarchy], ", but the job keeps its ",
                     kHierarchy, " of ", Quoted(own),
                     ", and may see other GPUs"));
  }
  environment.merge(meaning);
  return environment;
}

Environment DaemonEnvironment(Environment environment,
                              const NodeOptions& options,
                              const Folder& folder) {
  environment.erase(kPlanVariable);
  environment.erase("GAMMAD_TLS_CLIENT_CA");
  for (const auto& [name, value] :
       MeaningOfMask(environment, options.ze_mask, HasSlurmMask(environment)))
    environment[name] = value;
  // The default is in the home folder, where every node would wait for one
  // lock.
  for (const char* name :
       {"NEO_CACHE_DIR", "CUDA_CACHE_PATH", "XDG_CACHE_HOME"})
    environment[name] = folder.PathOf(kCacheFolder);
  environment["TMPDIR"] = folder.PathOf("");
  // A daemon with tokens halves each tenant's share, but all here are one job.
  environment.emplace("GAMMAD_TENANT_MEMORY", "1PiB");
  environment.emplace("GAMMAD_TENANT_CALLS", "65536");
  return environment;
}

}  // namespace gammad::launcher
