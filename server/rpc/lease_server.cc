#include "server/rpc/lease_server.h"

#include <openssl/rand.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "absl/memory/memory.h"
#include "absl/strings/escaping.h"
#include "absl/time/clock.h"
#include "common/descriptor_socket.h"
#include "common/status_macros.h"
#include "server/rpc/access_log.h"
#include "server/rpc/descriptor_reserve.h"
#include "server/rpc/peer.h"

namespace gammad {
namespace {

// Empty if the system has no entropy.
std::string Unguessable() {
  std::string bytes(kLeaseBytes, '\0');
  return RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()),
                    kLeaseBytes) == 1
             ? bytes
             : "";
}

bool IsAllowed(int socket, const ucred& peer, std::optional<gid_t> group) {
  if (peer.uid == geteuid() || peer.uid == 0 || peer.gid == group) return true;
  if (!group) return false;
  std::vector<gid_t> groups(sysconf(_SC_NGROUPS_MAX));
  socklen_t size = groups.size() * sizeof(gid_t);
  if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups.data(), &size) != 0)
    return false;
  groups.resize(size / sizeof(gid_t));
  return std::ranges::count(groups, *group) != 0;
}

bool MayShare(int socket, std::optional<gid_t> group) {
  const std::optional<ucred> peer = CredentialsOf(socket);
  if (!peer) return false;
  if (IsAllowed(socket, *peer, group)) return true;
  LogRefusal(Describe(*peer) + ": this user may have no ring");
  return false;
}

absl::Status NoLease() {
  return absl::UnavailableError(
      "the lease is not an unused one of this daemon's");
}

}  // namespace

absl::StatusOr<std::unique_ptr<LeaseServer>> LeaseServer::Start(
    std::vector<std::string> paths, std::optional<gid_t> group,
    size_t most_leases) {
  auto server = absl::WrapUnique(new LeaseServer);
  server->abstract_name_ = "@gammad-" + absl::BytesToHexString(Unguessable());
  server->group_ = group;
  server->most_leases_ = most_leases;
  server->events_ = Descriptor(epoll_create1(EPOLL_CLOEXEC));
  server->stop_ = Descriptor(eventfd(0, EFD_CLOEXEC));
  GAMMAD_RETURN_IF_ERROR(server->Watch(server->stop_));
  paths.push_back(server->abstract_name_);
  for (const std::string& name : paths) {
    const bool is_path = name != server->abstract_name_;
    if (is_path) unlink(name.c_str());
    GAMMAD_ASSIGN_OR_RETURN(server->listeners_.emplace_back(),
                            ListenForDescriptors(name));
    if (is_path) server->paths_.push_back(name);
    GAMMAD_RETURN_IF_ERROR(server->Watch(server->listeners_.back()));
  }
  server->thread_ = std::thread(&LeaseServer::Serve, server.get());
  return server;
}

LeaseServer::~LeaseServer() {
  eventfd_write(stop_.get(), 1);
  if (thread_.joinable()) thread_.join();
  for (const std::string& path : paths_) unlink(path.c_str());
}

absl::Status LeaseServer::Watch(const Descriptor& descriptor) const {
  epoll_event event = {.events = EPOLLIN, .data = {.fd = descriptor.get()}};
  if (epoll_ctl(events_.get(), EPOLL_CTL_ADD, descriptor.get(), &event) == 0)
    return absl::OkStatus();
  return absl::ErrnoToStatus(errno, "watching the descriptor socket");
}

void LeaseServer::Serve() {
  while (true) {
    epoll_event event{};
    if (epoll_wait(events_.get(), &event, 1, -1) != 1) continue;
    const int fd = event.data.fd;
    if (fd == stop_.get()) return;
    if (std::ranges::count(listeners_, fd, &Descriptor::get) != 0) {
      Accept(fd);
    } else {
      std::shared_ptr<RingMemory> idle;  // Freed after the lock is.
      const absl::MutexLock lock(&mutex_);
      idle = Drop(fd);
    }
  }
}

std::shared_ptr<RingMemory> LeaseServer::Drop(int socket) {
  // Closing would not do: a child that is being started may share the socket.
  epoll_ctl(events_.get(), EPOLL_CTL_DEL, socket, nullptr);
  const auto found = std::ranges::find(leases_, socket, [](const auto& lease) {
    return lease.second.socket.get();
  });
  if (found == leases_.end()) return nullptr;
  return std::move(leases_.extract(found).mapped().idle);
}

void LeaseServer::Accept(int listener) {
  Descriptor socket(
      accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  // Out of descriptors, the listener would stay ready and this would spin.
  if (!socket.valid()) return absl::SleepFor(absl::Milliseconds(10));
  // The client then uses gRPC, or tries again.
  if (!IsBelowReserve(socket)) return;
  const std::string lease = MayShare(socket.get(), group_) ? Unguessable() : "";
  const absl::MutexLock lock(&mutex_);
  if (!lease.empty() && leases_.size() >= most_leases_) {
    const Lease& oldest =
        std::ranges::min_element(leases_, {}, [](const auto& each) {
          return std::pair(each.second.charge != nullptr, each.second.number);
        })->second;
    if (oldest.charge == nullptr) Drop(oldest.socket.get());
  }
  if (leases_.size() < most_leases_ &&
      SendLeaseMessage(socket.get(), lease, {}).ok() && !lease.empty() &&
      Watch(socket).ok()) {
    leases_[lease] = {std::move(socket), nullptr, accepted_++};
  }
}

absl::StatusOr<std::shared_ptr<RingMemory>> LeaseServer::Claim(
    const std::string& lease) {
  const absl::MutexLock lock(&mutex_);
  const auto found = leases_.find(lease);
  if (found == leases_.end() || std::exchange(found->second.claimed, true))
    return NoLease();
  return std::move(found->second.idle);
}

absl::Status LeaseServer::Charge(const std::string& lease, Reservation charge) {
  const absl::MutexLock lock(&mutex_);
  const auto found = leases_.find(lease);
  if (found == leases_.end()) return NoLease();
  found->second.charge = std::move(charge);
  return absl::OkStatus();
}

void LeaseServer::Release(const std::string& lease,
                          std::shared_ptr<RingMemory> memory) {
  const absl::MutexLock lock(&mutex_);
  const auto found = leases_.find(lease);
  if (found == leases_.end()) return;
  found->second.claimed = false;
  found->second.idle = std::move(memory);
}

absl::Status LeaseServer::Send(const std::string& lease,
                               const std::vector<Descriptor>& descriptors) {
  std::vector<int> fds(descriptors.size());
  std::ranges::transform(descriptors, fds.begin(), &Descriptor::get);
  const absl::MutexLock lock(&mutex_);
  const auto found = leases_.find(lease);
  return found == leases_.end()
             ? NoLease()
             : SendLeaseMessage(found->second.socket.get(), lease, fds);
}

}  // namespace gammad
