#include "tests/drivers/common/filter.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tests/drivers/common/file_descriptor.h"
#include "tests/drivers/common/misuse.h"

namespace gammad::drivers {
namespace {

FileDescriptor ScratchFile() {
  return {memfd_create("filter", MFD_CLOEXEC), "a scratch file"};
}

std::string Contents(const FileDescriptor& file) {
  std::string bytes(lseek(file.get(), 0, SEEK_END), '\0');
  if (pread(file.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    Misuse("short read: ", ErrorText(errno));
  }
  return bytes;
}

}  // namespace

// Files, unlike pipes, cannot fill up.
absl::StatusOr<std::string> Filter(std::vector<const char*> command,
                                   absl::string_view input) {
  const FileDescriptor in = ScratchFile();
  const FileDescriptor out = ScratchFile();
  const FileDescriptor errors = ScratchFile();
  in.Write(input);
  lseek(in.get(), 0, SEEK_SET);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const absl::Cleanup destroy = [&actions] {
    posix_spawn_file_actions_destroy(&actions);
  };
  posix_spawn_file_actions_adddup2(&actions, in.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.get(), STDERR_FILENO);
  command.push_back(nullptr);
  pid_t child = 0;
  if (const int error =
          posix_spawnp(&child, command[0], &actions, nullptr,
                       const_cast<char* const*>(command.data()), environ)) {
    Misuse("cannot run ", command[0], ": ", ErrorText(error));
  }
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 || status != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat(command[0], " failed: ", Contents(errors)));
  }
  return Contents(out);
}

}  // namespace gammad::drivers
