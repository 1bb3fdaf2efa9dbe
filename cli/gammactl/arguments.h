// gammactl's command line as it was typed, and what it means.
#ifndef GAMMAD_CLI_GAMMACTL_ARGUMENTS_H_
#define GAMMAD_CLI_GAMMACTL_ARGUMENTS_H_

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gammad/client.h"
#include "kernels/distributions/table.h"

namespace gammad::cli {

// The flags for one parameter: --NAME, --NAME-file and --NAME-column.
struct ParameterFlags {
  std::optional<std::string> value;
  std::optional<std::string> path;
  std::optional<std::string> column;
};

// Numbers stay text until here: CLI11 reads 010 as octal, wraps -1 round, and
// rounds a real twice.
struct Arguments {
  ClientOptions client;
  bool has_retry_for = false;
  bool json = false;

  std::string distribution = InfoOf(kGamma).name;
  // For every name in the table of distributions, in its order.
  std::list<std::pair<std::string, ParameterFlags>> parameters;
  std::string model;
  std::vector<std::string> data;
  std::string result;
  std::optional<std::string> width;
  std::optional<std::string> component;
  std::optional<std::string> count;
  std::optional<std::string> seed;
  std::string stream = "0";
  std::string offset = "0";
  std::optional<std::string> dtype;
  bool log = false;
  std::string algorithm = "1";
  std::vector<std::string> devices;

  std::string output;
  std::string batch = "0";
  std::string transport = "auto";
  std::optional<std::string> file_dtype;
  std::optional<std::string> column;

  std::string bins = "32";
  std::optional<std::string> edges;
  std::string probabilities;

  std::optional<std::string> shapes;
  std::string input;
  std::string only;
  std::string request_id;
};

// A whole number, in digits or as in 1e9 and 2.5e6.
absl::StatusOr<uint64_t> ParseWhole(absl::string_view flag,
                                    absl::string_view text);
absl::StatusOr<double> ParseReal(absl::string_view flag,
                                 absl::string_view text);
// Numbers with commas between them.
absl::StatusOr<std::vector<double>> ParseReals(absl::string_view flag,
                                               absl::string_view text);
absl::StatusOr<Dtype> ParseDtype(absl::string_view flag,
                                 absl::string_view text);

// The error for a flag that chooses a column where no file is text.
absl::Status NoColumnsFor(absl::string_view flag);

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_GAMMACTL_ARGUMENTS_H_
