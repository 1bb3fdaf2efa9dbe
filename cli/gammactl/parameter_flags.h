// The flags that follow from the table of distributions.
#ifndef GAMMAD_CLI_GAMMACTL_PARAMETER_FLAGS_H_
#define GAMMAD_CLI_GAMMACTL_PARAMETER_FLAGS_H_

#include "CLI/CLI.hpp"
#include "cli/gammactl/arguments.h"
#include "kernels/distributions/table.h"

namespace gammad::cli {

// Adds --NAME for each parameter of these distributions. Those that share a
// name share its flag.
void AddParameterFlags(CLI::App& app, Arguments& arguments);

// Adds --NAME-file and --NAME-column, after the --NAME of every distribution.
void AddParameterFileFlags(CLI::App& app, Arguments& arguments);

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_GAMMACTL_PARAMETER_FLAGS_H_
