#ifndef GAMMAD_CLI_FILES_OUTPUT_FILE_H_
#define GAMMAD_CLI_FILES_OUTPUT_FILE_H_

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/descriptor.h"

namespace gammad::cli {

// A file that appears under its name whole or not at all. It is written beside
// that name, and removed again on an error or an ending signal. One at a time.
class OutputFile {
 public:
  // "-" is standard output.
  static absl::StatusOr<std::unique_ptr<OutputFile>> Create(
      const std::string& path);
  ~OutputFile();

  absl::Status Write(std::span<const std::byte> bytes);
  absl::Status Commit();

 private:
  OutputFile() = default;
  absl::Status Failure() const;

  std::string path_;
  std::string partial_;  // Empty once there is nothing to remove.
  Descriptor file_;
};

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_FILES_OUTPUT_FILE_H_
