#include "cli/files/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "kernels/work/work.h"

namespace gammad::cli {
namespace {

// Where a chain of symbolic links ends, whether or not a file is there yet.
std::filesystem::path EndOfLinks(std::filesystem::path path) {
  constexpr int kMostLinks = 40;  // As in Linux.
  for (int i = 0; i < kMostLinks; ++i) {
    std::error_code no_link;
    const auto target = std::filesystem::read_symlink(path, no_link);
    if (no_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

bool AreOneFile(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

absl::Status CheckMayChange(const std::string& path, const struct stat& old,
                            std::span<const std::string> inputs) {
  for (const std::string& input : inputs) {
    if (struct stat in{};
        stat(input.c_str(), &in) == 0 && AreOneFile(in, old)) {
      return absl::InvalidArgumentError(
          absl::StrCat("cannot write ", Quoted(path), ": it is the input ",
                       Quoted(input), "; choose another output"));
    }
  }
  // A rename asks only the folder's leave, and root has everyone's.
  if (path == "-" || ((old.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) != 0 &&
                      faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0))
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("cannot write ", Quoted(path),
                   ": it is read-only; remove it, or choose another output"));
}

std::string PathOf(const Descriptor& file) {
  return absl::StrCat("/proc/self/fd/", file.get());
}

}  // namespace

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(
    const std::string& path, std::span<const std::string> inputs) {
  auto out = absl::WrapUnique(new OutputFile);
  out->path_ = path;
  struct stat old {};
  const bool exists = (path == "-" ? fstat(STDOUT_FILENO, &old)
                                   : stat(path.c_str(), &old)) == 0;
  if (!exists && errno != ENOENT) return out->Failure();
  if (exists && S_ISREG(old.st_mode))
    GAMMAD_RETURN_IF_ERROR(CheckMayChange(path, old, inputs));
  // Through a link to /dev/stdout, the shell may be appending to a file.
  if (struct stat shown{};
      exists && fstat(STDOUT_FILENO, &shown) == 0 && AreOneFile(shown, old)) {
    out->file_ = Descriptor(dup(STDOUT_FILENO));
  } else if (exists && !S_ISREG(old.st_mode)) {
    // A pipe or a device cannot be replaced. A folder fails here.
    out->file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    GAMMAD_RETURN_IF_ERROR(
        out->OpenDraft(exists ? old.st_mode & S_IRWXU : DEFFILEMODE));
    if (exists) {
      // Those who could read the old file can read the new one, and no others.
      const int file = out->file_.get();
      const bool same_group = fchown(file, old.st_uid, old.st_gid) == 0 ||
                              fchown(file, -1, old.st_gid) == 0;
      fchmod(file,
             old.st_mode & (same_group ? ACCESSPERMS : S_IRWXU | S_IRWXO));
    }
  }
  if (!out->file_.valid()) return out->Failure();
  return out;
}

absl::Status OutputFile::OpenDraft(mode_t mode) {
  // A link keeps pointing at the result.
  path_ = EndOfLinks(path_);
  const auto beside = [this](const std::string& name) {
    return std::filesystem::path(path_).replace_filename(name);
  };
  hidden_ =
      beside(absl::StrCat(".gammactl-", absl::Hex(DrawSeed()), ".partial"));
  if (!remover_.Watch(hidden_)) return Failure();
  file_ = Descriptor(
      open(beside(".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode));
  // NFS has no unnamed files, and without /proc one could never get a name.
  unnamed_ = file_.valid() && access(PathOf(file_).c_str(), F_OK) == 0;
  if (!unnamed_)
    file_ = Descriptor(
        open(hidden_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  return file_.valid() ? absl::OkStatus() : Failure();
}

absl::Status OutputFile::Failure() const {
  const std::string cause = std::generic_category().message(errno);
  return absl::InvalidArgumentError(
      absl::StrCat("cannot write ", Quoted(path_), ": ", cause));
}

absl::Status OutputFile::Write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written =
        TEMP_FAILURE_RETRY(write(file_.get(), bytes.data(), bytes.size()));
    if (written < 0) return Failure();
    bytes = bytes.subspan(written);
  }
  return absl::OkStatus();
}

absl::Status OutputFile::Commit() {
  if (hidden_.empty()) return absl::OkStatus();
  // Network file systems report a full disk as late as this. A new link cannot
  // replace a file, so it takes the hidden name first.
  if (fsync(file_.get()) != 0 ||
      (unnamed_ && linkat(AT_FDCWD, PathOf(file_).c_str(), AT_FDCWD,
                          hidden_.c_str(), AT_SYMLINK_FOLLOW) != 0) ||
      std::rename(hidden_.c_str(), path_.c_str()) != 0) {
    return Failure();
  }
  return absl::OkStatus();
}

}  // namespace gammad::cli
