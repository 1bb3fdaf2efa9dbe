#include "cli/run/fleet.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/run/credentials.h"
#include "cli/run/network.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad::launcher {
namespace {

// The key of whatever is watched and is no peer.
constexpr uint64_t kNoPeer = 0;

}  // namespace

absl::StatusOr<Fleet> Fleet::Listen(const std::string& host,
                                    const std::vector<Node>& nodes,
                                    std::string password, int wake) {
  Fleet fleet;
  fleet.password_ = std::move(password);
  fleet.unsettled_ = nodes.size();
  fleet.members_.reserve(nodes.size());
  for (const Node& node : nodes) {
    fleet.members_.push_back({node.name});
    fleet.absent_[node.identity] = &fleet.members_.back();
  }
  GAMMAD_ASSIGN_OR_RETURN(fleet.listener_, ReservePort(host));
  GAMMAD_ASSIGN_OR_RETURN(fleet.address_, LocalAddress(fleet.listener_));
  const int listener = fleet.listener_.get();
  fleet.epoll_ = Descriptor(epoll_create1(EPOLL_CLOEXEC));
  if (fcntl(listener, F_SETFL, O_NONBLOCK) != 0 ||
      listen(listener, nodes.size() + kMostStrangers) != 0 ||
      !fleet.Watch(listener, kNoPeer) || !fleet.Watch(wake, kNoPeer))
    return absl::ErrnoToStatus(errno, "cannot listen for the nodes");
  return fleet;
}

bool Fleet::Watch(int fd, uint64_t key) {
  epoll_event event = {EPOLLIN, {.u64 = key}};
  return epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &event) == 0;
}

void Fleet::Wait(absl::Duration limit) {
  std::array<epoll_event, 64> events{};
  const absl::Duration time =
      std::clamp(limit, absl::Milliseconds(1), absl::Hours(24));
  const int count = epoll_wait(epoll_.get(), events.data(), events.size(),
                               absl::ToInt64Milliseconds(time));
  for (const epoll_event& event : std::span(events).first(std::max(count, 0)))
    event.data.u64 == kNoPeer ? Accept() : Read(event.data.u64);
}

void Fleet::Accept() {
  while (listener_.valid()) {
    Descriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    const uint64_t key = ++arrivals_;
    if (!socket.valid() || !Watch(socket.get(), key)) return;
    peers_.emplace(key, Peer{Link(std::move(socket))});
    strangers_.insert(key);
    // Such as a site's port scanner.
    if (strangers_.size() > absent_.size() + kMostStrangers)
      peers_.erase(strangers_.extract(strangers_.begin()).value());
    Read(key);
  }
}

void Fleet::Read(uint64_t key) {
  const auto found = peers_.find(key);
  if (found == peers_.end()) return;
  Peer& peer = found->second;
  const auto messages = peer.link.Receive();
  bool keep = messages.has_value();
  for (size_t i = 0; keep && i < messages->size(); ++i) {
    if (peer.member == nullptr) {
      keep = Admit(key, (*messages)[i]);
    } else {
      Handle(*peer.member, (*messages)[i]);
    }
  }
  if (keep) return;
  if (peer.member != nullptr && !dismissed_)
    Fail(*peer.member, "the node or its agent is gone, and with it the daemon");
  strangers_.erase(key);
  peers_.erase(key);
}

bool Fleet::Admit(uint64_t key, const Fields& hello) {
  if (hello.size() != 3 || hello[0] != kHello ||
      !SameSecret(hello[1], password_))
    return false;
  const auto expected = absent_.extract(hello[2]);
  if (expected.empty()) {
    Say("turned away an agent that calls itself " + Quoted(hello[2]));
    return false;
  }
  expected.mapped()->joined = true;
  peers_.at(key).member = expected.mapped();
  strangers_.erase(key);
  if (all_joined()) CloseDoor();
  return true;
}

void Fleet::Handle(Member& member, const Fields& message) {
  if (message.size() != 2) return;
  const std::string& text = message[1];
  if (message[0] == kLog) {
    Say(absl::StrCat(member.name, ": ", text));
  } else if (message[0] == kSlurmMask) {
    has_slurm_masks_ = true;
  } else if (message[0] == kFailed) {
    Fail(member, text);
  } else if (const auto address = Address::Parse(text);
             message[0] == kReady && address.ok() && !member.daemon &&
             member.failure.empty()) {
    member.daemon = *address;
    --unsettled_;
  }
}

void Fleet::Fail(Member& member, const std::string& why) {
  if (!member.failure.empty()) return;
  member.failure = why;
  if (member.daemon) {
    Say(absl::StrCat(member.name, ": ", why));
  } else {
    --unsettled_;
  }
}

void Fleet::CloseDoor() {
  listener_ = Descriptor();
  for (const uint64_t key : std::exchange(strangers_, {})) peers_.erase(key);
}

absl::StatusOr<std::vector<Address>> Fleet::Daemons(
    const std::string& when) const {
  std::vector<Address> daemons;
  std::map<std::string, std::vector<std::string>> names_by_cause;
  for (const Member& member : members_) {
    if (!member.failure.empty()) {
      names_by_cause[member.failure].push_back(member.name);
    } else if (member.daemon) {
      daemons.push_back(*member.daemon);
    } else {
      names_by_cause[(member.joined ? "gammad was still starting "
                                    : "no word from the node ") +
                     when]
          .push_back(member.name);
    }
  }
  if (names_by_cause.empty()) return daemons;
  // With commas, as a scheduler's list of nodes to exclude has them.
  for (const auto& [cause, names] : names_by_cause)
    Say(absl::StrCat(absl::StrJoin(names, ","), ": ", cause));
  return absl::UnavailableError(absl::StrCat(
      "the job was not started: no healthy daemon on ",
      members_.size() - daemons.size(), " of ", members_.size(), " nodes"));
}

void Fleet::Dismiss() {
  dismissed_ = true;
  CloseDoor();
  for (const auto& [key, peer] : peers_) shutdown(peer.link.fd(), SHUT_WR);
}

}  // namespace gammad::launcher
