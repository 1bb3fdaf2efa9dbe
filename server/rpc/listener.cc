#include "server/rpc/listener.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <optional>
#include <utility>

#include "absl/time/clock.h"
#include "common/stopwatch.h"
#include "server/rpc/descriptor_reserve.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

void AcceptOne(const Listener::Entrance& entrance) {
  const int connection = accept4(entrance.socket.get(), nullptr, nullptr,
                                 SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (connection >= 0) return entrance.on_connection(connection);
  // If the system is short of something, the socket stays ready.
  absl::SleepFor(absl::Milliseconds(10));
}

}  // namespace

Listener::Listener(std::vector<Entrance> entrances,
                   std::function<void(bool)> on_room)
    : entrances_(std::move(entrances)),
      on_room_(std::move(on_room)),
      stop_(eventfd(0, EFD_CLOEXEC)),
      thread_(&Listener::Serve, this) {}

Listener::~Listener() { eventfd_write(stop_.get(), 1); }

void Listener::Serve() {
  std::vector<pollfd> watched = {{stop_.get(), POLLIN, 0}};
  for (const Entrance& entrance : entrances_)
    watched.push_back({entrance.socket.get(), POLLIN, 0});
  std::optional<Stopwatch> warned;
  for (bool had_room = true; watched[0].revents == 0;) {
    const bool room = HasRoomForConnection();
    if (std::exchange(had_room, room) != room) on_room_(room);
    if (!room) {
      if (!warned || warned->Elapsed() > absl::Minutes(1)) {
        spdlog::warn(
            "new clients must wait until others leave, because `ulimit -n` is "
            "{}",
            DescriptorLimit());
        warned.emplace();
      }
      poll(watched.data(), 1, 20);
      continue;
    }
    // With a timeout, since rings too can use the room up.
    poll(watched.data(), watched.size(), 1000);
    for (size_t i = 0; i < entrances_.size(); ++i) {
      if (watched[i + 1].revents != 0 && HasRoomForConnection())
        AcceptOne(entrances_[i]);
    }
  }
}

}  // namespace gammad
