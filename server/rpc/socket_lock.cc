#include "server/rpc/socket_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad {

absl::StatusOr<Descriptor> LockSocket(const Address& address) {
  const std::filesystem::path path = address.path;
  // If this fails, so does the open below, with the same cause.
  mkdir(path.parent_path().c_str(), S_IRWXU);
  GAMMAD_RETURN_IF_ERROR(address.CheckPrivate());

  struct stat info {};
  if (lstat(path.c_str(), &info) == 0 && !S_ISSOCK(info.st_mode)) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot listen on ", Quoted(address.path),
                     ": it exists and is no socket"));
  }
  const std::string name = address.path + ".lock";
  Descriptor lock(open(name.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW,
                       S_IRUSR | S_IWUSR));
  if (lock.valid() && flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno == EWOULDBLOCK) {
    return absl::AlreadyExistsError(
        absl::StrCat("another gammad is listening on ", address.ToString()));
  }
  return absl::ErrnoToStatus(errno, absl::StrCat("cannot lock ", Quoted(name)));
}

}  // namespace gammad
