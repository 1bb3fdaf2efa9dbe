#ifndef GAMMAD_COMMON_SMALL_FILE_H_
#define GAMMAD_COMMON_SMALL_FILE_H_

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string>
#include <system_error>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "common/descriptor.h"
#include "common/text.h"

namespace gammad {

// A file of settings or credentials, which has at most 1 MiB.
inline absl::StatusOr<std::string> ReadSmallFile(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 4096> piece{};
  for (std::string text; text.size() <= 1 << 20;) {
    const ssize_t size =
        file.valid()
            ? TEMP_FAILURE_RETRY(read(file.get(), piece.data(), piece.size()))
            : -1;
    if (size == 0) return text;
    if (size < 0) {
      const std::string cause = std::generic_category().message(errno);
      return absl::InvalidArgumentError(
          absl::StrCat("cannot read ", Quoted(path), ": ", cause));
    }
    text.append(piece.data(), size);
  }
  return absl::InvalidArgumentError(
      absl::StrCat(Quoted(path), " is larger than the limit of 1 MiB"));
}

}  // namespace gammad

#endif  // GAMMAD_COMMON_SMALL_FILE_H_
