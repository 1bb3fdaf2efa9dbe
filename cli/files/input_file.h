#ifndef GAMMAD_CLI_FILES_INPUT_FILE_H_
#define GAMMAD_CLI_FILES_INPUT_FILE_H_

#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/descriptor.h"

namespace gammad::cli {

// A regular file that must stay as it was when it was opened. It is never
// mapped, since a mapped file that shrinks kills its reader. Errors give the
// cause and leave the name to the caller. Thread-safe.
class InputFile {
 public:
  static absl::StatusOr<std::shared_ptr<const InputFile>> Open(
      const std::string& path);

  uint64_t size() const { return opened_.st_size; }

  // Fails if the file has been written to. The bytes must lie within size().
  absl::Status Read(uint64_t offset, std::span<char> out) const;

  // The same, but it stops at the end of the file.
  absl::StatusOr<std::string> ReadUpTo(uint64_t offset, uint64_t bytes) const;

 private:
  Descriptor file_;
  struct stat opened_ {};
};

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_FILES_INPUT_FILE_H_
