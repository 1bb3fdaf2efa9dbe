// The daemon's settings.

#ifndef GAMMAD_SERVER_CONFIG_FLAGS_H_
#define GAMMAD_SERVER_CONFIG_FLAGS_H_

#include <optional>
#include <variant>

#include "absl/time/time.h"
#include "common/address.h"
#include "engine/device.h"
#include "server/logging.h"
#include "server/pool/pool.h"
#include "server/rpc/server.h"

namespace gammad {

struct Flags {
  ServerOptions server;
  PoolOptions pool;
  BackendOptions backends;
  LogOptions log;
  std::optional<Address> metrics;
  absl::Duration grace = absl::Seconds(10);
  bool until_eof = false;
  bool ignore_signals = false;
  bool exit_if_lost = false;
  bool check_config = false;
  bool trial = false;  // This process is the child of trial.h.
};

// From the command line, the environment and a config file, in that order of
// precedence. Gives the exit status once help or an error has been printed.
std::variant<Flags, int> ParseFlags(int argc, char** argv);

}  // namespace gammad

#endif  // GAMMAD_SERVER_CONFIG_FLAGS_H_
