#ifndef GAMMAD_CLI_FILES_OUTPUT_FILE_H_
#define GAMMAD_CLI_FILES_OUTPUT_FILE_H_

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cli/files/remover.h"
#include "common/descriptor.h"

namespace gammad::cli {

// A file that appears under its name whole or not at all, however the process
// ends. Until then it has no name, or a hidden one where the file system needs
// that.
class OutputFile {
 public:
  // "-" is standard output. It refuses to replace a file that is read-only, or
  // is one of `inputs` under any name. Call it before any thread starts.
  static absl::StatusOr<std::unique_ptr<OutputFile>> Create(
      const std::string& path, std::span<const std::string> inputs);

  absl::Status Write(std::span<const std::byte> bytes);
  absl::Status Commit();

 private:
  OutputFile() = default;
  absl::Status OpenDraft(mode_t mode);
  absl::Status Failure() const;

  std::string path_;
  std::string hidden_;  // Empty for a stream, which is written in place.
  bool unnamed_ = false;
  Remover remover_;  // Of `hidden_`.
  Descriptor file_;
};

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_FILES_OUTPUT_FILE_H_
