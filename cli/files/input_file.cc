#include "cli/files/input_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "common/status_macros.h"

namespace gammad::cli {
namespace {

absl::Status FromErrno() {
  return absl::InvalidArgumentError(std::generic_category().message(errno));
}

}  // namespace

absl::StatusOr<std::shared_ptr<const InputFile>> InputFile::Open(
    const std::string& path) {
  const auto input = std::make_shared<InputFile>();
  input->file_ =
      Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!input->file_.valid() || fstat(input->file_.get(), &input->opened_) != 0)
    return FromErrno();
  if (!S_ISREG(input->opened_.st_mode))
    return absl::InvalidArgumentError("it is not a regular file");
  return input;
}

absl::Status InputFile::Read(uint64_t offset, std::span<char> out) const {
  while (!out.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(
        pread(file_.get(), out.data(), out.size(), static_cast<off_t>(offset)));
    if (size < 0) return FromErrno();
    if (size == 0) break;
    out = out.subspan(size);
    offset += size;
  }
  struct stat now {};
  if (fstat(file_.get(), &now) != 0) return FromErrno();
  if (!out.empty() || now.st_size != opened_.st_size ||
      now.st_mtim.tv_sec != opened_.st_mtim.tv_sec ||
      now.st_mtim.tv_nsec != opened_.st_mtim.tv_nsec) {
    return absl::InvalidArgumentError("it changed while it was being read");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> InputFile::ReadUpTo(uint64_t offset,
                                                uint64_t bytes) const {
  std::string text(std::min(bytes, size() - std::min(offset, size())), '\0');
  GAMMAD_RETURN_IF_ERROR(Read(offset, text));
  return text;
}

}  // namespace gammad::cli
