#include "server/rpc/socket_files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad {
namespace {

std::vector<std::string> SocketsOf(const Address& address) {
  std::vector<std::string> paths = {address.path};
  if (const auto path = address.DescriptorPath()) paths.push_back(*path);
  return paths;
}

absl::Status GiveToGroup(const std::string& path, gid_t group, mode_t mode) {
  if (chown(path.c_str(), -1, group) == 0 && chmod(path.c_str(), mode) == 0)
    return absl::OkStatus();
  const int error = errno;
  return absl::ErrnoToStatus(
      error, absl::StrCat("cannot give ", Quoted(path), " to group ", group));
}

}  // namespace

absl::StatusOr<Descriptor> LockSocket(const Address& address,
                                      std::optional<gid_t> group) {
  const std::string folder = std::filesystem::path(address.path).parent_path();
  // If this fails, so does the open below, with the same cause.
  if (mkdir(folder.c_str(), S_IRWXU) == 0 && group)
    GAMMAD_RETURN_IF_ERROR(
        GiveToGroup(folder, *group, S_IRWXU | S_IRGRP | S_IXGRP));
  GAMMAD_RETURN_IF_ERROR(address.CheckPrivate());
  for (const std::string& path : SocketsOf(address)) {
    struct stat info {};
    if (lstat(path.c_str(), &info) == 0 && !S_ISSOCK(info.st_mode)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "cannot listen on ", Quoted(path), ": it exists and is no socket"));
    }
  }

  const std::string name = address.LockPath();
  Descriptor lock(open(name.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW,
                       S_IRUSR | S_IWUSR));
  if (lock.valid() && flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  const int error = errno;
  if (error == EWOULDBLOCK) {
    return absl::AlreadyExistsError(
        absl::StrCat("another gammad is listening on ", address.ToString()));
  }
  return absl::ErrnoToStatus(error, absl::StrCat("cannot lock ", Quoted(name)));
}

absl::Status ShareSocket(const std::string& path, std::optional<gid_t> group) {
  return group
             ? GiveToGroup(path, *group, S_IRUSR | S_IWUSR | S_IRGRP | S_IWGRP)
             : absl::OkStatus();
}

}  // namespace gammad
