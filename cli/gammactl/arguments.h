// gammactl's command line as it was typed, and what it means.
#ifndef GAMMAD_CLI_GAMMACTL_ARGUMENTS_H_
#define GAMMAD_CLI_GAMMACTL_ARGUMENTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/client.h"

namespace gammad::cli {

struct ParameterFileFlags {
  std::optional<std::string> path;
  std::optional<std::string> column;
};

// Numbers stay text until here: CLI11 reads 010 as octal, wraps -1 round, and
// rounds a real twice.
struct Arguments {
  ClientOptions client;
  bool json = false;

  std::optional<std::string> shape;
  std::optional<std::string> scale;
  std::optional<std::string> rate;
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
  ParameterFileFlags shape_file;
  ParameterFileFlags scale_file;
  ParameterFileFlags rate_file;
  std::optional<std::string> file_dtype;
  std::optional<std::string> column;

  std::string bins = "32";
  std::optional<std::string> edges;

  std::optional<std::string> shapes;
  std::string input;
  std::string only;
};

// A whole number, in digits or as in 1e9 and 2.5e6.
absl::StatusOr<uint64_t> ParseWhole(absl::string_view flag,
                                    absl::string_view text);
absl::StatusOr<double> ParseReal(absl::string_view flag,
                                 absl::string_view text);
absl::StatusOr<Dtype> ParseDtype(absl::string_view flag,
                                 absl::string_view text);

// The error for a flag that chooses a column where no file is text.
absl::Status NoColumnsFor(absl::string_view flag);

// A valid request with a seed. `elements` is the size of any parameter files.
absl::StatusOr<Request> ToRequest(
    const Arguments& arguments,
    std::optional<uint64_t> elements = std::nullopt);

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_GAMMACTL_ARGUMENTS_H_
