// The daemon's command line.
#ifndef GAMMAD_SERVER_FLAGS_H_
#define GAMMAD_SERVER_FLAGS_H_

#include <variant>
#include <vector>

#include "absl/time/time.h"
#include "common/address.h"
#include "server/backends/device.h"
#include "server/pool/selection.h"

namespace gammad {

struct Flags {
  std::vector<Address> listen;
  Selection devices;
  BackendOptions backends;
  absl::Duration grace = absl::Seconds(10);
};

// The flags, or the exit status once help or an error has been printed.
std::variant<Flags, int> ParseFlags(int argc, char** argv);

}  // namespace gammad

#endif  // GAMMAD_SERVER_FLAGS_H_
