// The head's view of all the nodes.
#ifndef GAMMAD_CLI_RUN_FLEET_H_
#define GAMMAD_CLI_RUN_FLEET_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "cli/run/link.h"
#include "cli/run/scheduler.h"
#include "common/address.h"

namespace gammad::launcher {

// Holds a link for each node, and prints the nodes' logs. An event costs the
// same however many nodes there are.
class Fleet {
 public:
  // Connections beyond the nodes' own that may wait without a password.
  static constexpr size_t kMostStrangers = 64;

  // Wait also returns whenever `wake` is readable.
  static absl::StatusOr<Fleet> Listen(const std::string& host,
                                      const std::vector<Node>& nodes,
                                      std::string password, int wake);

  const Address& address() const { return address_; }

  // Handles what has come, after waiting up to `limit` for something to.
  void Wait(absl::Duration limit);

  // Whether every node is ready or has failed.
  bool settled() const { return unsettled_ == 0; }
  bool all_joined() const { return absent_.empty(); }
  bool any_linked() const { return !peers_.empty(); }
  // Whether Slurm gave any node's step a ZE_AFFINITY_MASK.
  bool has_slurm_masks() const { return has_slurm_masks_; }

  // Every node's daemon, in the allocation's order. Failing that, it prints the
  // nodes that have none, by cause. `when` completes "no word from the node".
  absl::StatusOr<std::vector<Address>> Daemons(const std::string& when) const;

  // Tells every agent to drain its daemon and exit.
  void Dismiss();

 private:
  struct Member {
    std::string name;
    bool joined = false;
    std::optional<Address> daemon = std::nullopt;
    std::string failure = {};
  };

  struct Peer {
    Link link;
    Member* member = nullptr;  // Null until it has given the password.
  };

  Fleet() = default;

  bool Watch(int fd, uint64_t key);
  void Accept();
  void Read(uint64_t key);
  bool Admit(uint64_t key, const Fields& hello);
  void Handle(Member& member, const Fields& message);
  void Fail(Member& member, const std::string& why);
  void CloseDoor();

  Descriptor epoll_;
  Descriptor listener_;
  Address address_;
  std::string password_;
  std::vector<Member> members_;
  std::map<std::string, Member*> absent_;  // By identity.
  size_t unsettled_ = 0;
  std::map<uint64_t, Peer> peers_;  // By order of arrival.
  std::set<uint64_t> strangers_;
  uint64_t arrivals_ = 0;
  bool has_slurm_masks_ = false;
  bool dismissed_ = false;
};

}  // namespace gammad::launcher

#endif  // GAMMAD_CLI_RUN_FLEET_H_
