#ifndef GAMMAD_SERVER_RPC_LISTENER_H_
#define GAMMAD_SERVER_RPC_LISTENER_H_

#include <functional>
#include <thread>
#include <vector>

#include "common/descriptor.h"

namespace gammad {

// Accepts clients' connections, on a thread of its own. While the daemon has no
// descriptor to spare, they wait in the system's backlog.
//
// gRPC's own listener would take every descriptor, and in version 1.51 it never
// accepts again once it has run out.
class Listener {
 public:
  struct Entrance {
    Descriptor socket;  // Listening, and non-blocking.
    std::function<void(int connection)> on_connection;  // Takes it over.
  };

  // `on_room` hears when the room for connections runs out, and when it is
  // back. Destroying the listener closes the sockets.
  Listener(std::vector<Entrance> entrances, std::function<void(bool)> on_room);
  ~Listener();

 private:
  void Serve();

  const std::vector<Entrance> entrances_;
  const std::function<void(bool)> on_room_;
  const Descriptor stop_;
  std::jthread thread_;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_LISTENER_H_
