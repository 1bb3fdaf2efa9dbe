#include "cli/run/folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "cli/run/credentials.h"
#include "common/address.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad::launcher {
namespace {

constexpr absl::string_view kFolderPrefix = "gammad-run-";
constexpr size_t kFolderDigits = 16;

bool IsJobFolder(absl::string_view name) {
  return absl::ConsumePrefix(&name, kFolderPrefix) &&
         name.size() == kFolderDigits &&
         name.find_first_not_of("0123456789abcdef") == absl::string_view::npos;
}

// NOT_FOUND if someone has removed the folder meanwhile.
absl::StatusOr<Descriptor> LockFolder(const std::string& path, int how) {
  Descriptor folder(
      open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat held {};
  struct stat named {};
  const auto failure = [&path] {
    const int error = errno;
    return absl::ErrnoToStatus(error, "cannot use " + Quoted(path));
  };
  if (!folder.valid() || fstat(folder.get(), &held) != 0) return failure();
  if (held.st_uid != geteuid() || (held.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return absl::PermissionDeniedError(Quoted(path) +
                                       " is not private to this user");
  }
  if (flock(folder.get(), how) != 0 || lstat(path.c_str(), &named) != 0)
    return failure();
  if (named.st_ino == held.st_ino) return folder;
  return absl::NotFoundError(Quoted(path) + " was replaced");
}

void RemoveIfUnused(const std::string& path) {
  std::error_code ignored;
  if (const auto lock = LockFolder(path, LOCK_EX | LOCK_NB); lock.ok())
    std::filesystem::remove_all(path, ignored);
}

void Sweep(const std::filesystem::path& parent) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(parent, error), end;
       !error && entry != end; entry.increment(error)) {
    if (IsJobFolder(entry->path().filename().string()))
      RemoveIfUnused(entry->path());
  }
}

}  // namespace

absl::StatusOr<std::string> Folder::NewPath(const std::string& parent) {
  GAMMAD_ASSIGN_OR_RETURN(const std::string id, RandomHex(kFolderDigits / 2));
  const std::filesystem::path path =
      (std::filesystem::path(parent) / absl::StrCat(kFolderPrefix, id))
          .lexically_normal();
  // A comma would split the socket's address in a list.
  if (path.is_absolute() && parent.find(',') == std::string::npos &&
      Address{path / kSocketFile, "", 0}.DescriptorPath())
    return path.string();
  return absl::InvalidArgumentError(absl::StrCat(
      "--tmpdir is ", Quoted(parent),
      "; to hold a socket it must be an absolute path of at most 69 bytes, "
      "with no comma"));
}

absl::StatusOr<Folder> Folder::Enter(const std::string& path) {
  // Another job's sweep may take the folder between mkdir and the lock.
  while (true) {
    if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
      const int error = errno;
      return absl::UnavailableError(
          absl::ErrnoToStatus(error, "cannot make " + Quoted(path)).message());
    }
    absl::StatusOr<Descriptor> lock = LockFolder(path, LOCK_SH);
    if (absl::IsNotFound(lock.status())) continue;
    GAMMAD_RETURN_IF_ERROR(lock.status());
    Sweep(std::filesystem::path(path).parent_path());
    return Folder(path, *std::move(lock));
  }
}

Folder::~Folder() {
  if (!lock_.valid()) return;
  lock_ = Descriptor();
  RemoveIfUnused(path_);
}

absl::Status Folder::Write(const std::string& name,
                           const std::string& text) const {
  std::string draft = PathOf(name + ".XXXXXX");
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  errno = ENOSPC;  // What a short write means.
  if (file.valid() &&
      write(file.get(), text.data(), text.size()) == std::ssize(text) &&
      std::rename(draft.c_str(), PathOf(name).c_str()) == 0)
    return absl::OkStatus();
  const int error = errno;
  return absl::ErrnoToStatus(error, "cannot write " + Quoted(PathOf(name)));
}

}  // namespace gammad::launcher
