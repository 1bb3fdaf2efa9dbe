// A peer in Python runs in a process of its own, which waits for each turn.
#include <memory>

#include "common/status_macros.h"
#include "nlohmann/json.hpp"
#include "tests/bench/bench.h"
#include "tests/bench/child.h"

namespace gammad::bench {
namespace {

absl::StatusOr<std::string> StartPeer(const std::string& name) {
  GAMMAD_ASSIGN_OR_RETURN(const std::shared_ptr<Child> peer,
                          Child::Start({"python3", Beside("peers.py"), name}));
  GAMMAD_ASSIGN_OR_RETURN(const std::string reply,
                          peer->Ask(nlohmann::json(kShapes).dump()));
  const nlohmann::json offer = nlohmann::json::parse(reply);
  if (offer.contains("error"))
    return absl::UnavailableError(offer["error"].get<std::string>());
  for (const std::string work : offer["cases"]) {
    AddCase(absl::StrCat(name, "/", work), offer["count"],
            [peer, work] { return peer->Ask(work).status(); });
  }
  return offer["version"].get<std::string>();
}

}  // namespace

void AddPythonPeer(const std::string& name) { AddFact(name, StartPeer(name)); }

}  // namespace gammad::bench
