#ifndef GAMMAD_SERVER_CONFIG_SETTINGS_H_
#define GAMMAD_SERVER_CONFIG_SETTINGS_H_

#include <string>

#include "CLI/CLI.hpp"
#include "absl/status/status.h"

namespace gammad {

// Gives each flag that the command line left out its value from the
// environment, as GAMMAD_MAX_CALLS for --max-calls, or else from the TOML file
// that `config` names by then. Flags in no group, which help does not show, are
// left alone.
//
// An empty variable counts as unset. But each file that a flag names holds a
// protection, so its variable may be empty only if something else names it.
absl::Status ApplySettings(CLI::App& app, const std::string& config);

}  // namespace gammad

#endif  // GAMMAD_SERVER_CONFIG_SETTINGS_H_
