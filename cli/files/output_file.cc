#include "cli/files/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "common/text.h"
#include "kernels/spec.h"

namespace gammad::cli {
namespace {

std::atomic<const char*> file_to_remove = nullptr;
std::atomic<bool> file_is_being_made = false;

void RemoveAndDie(int signal) {
  while (file_is_being_made) {
  }
  if (const char* path = file_to_remove) unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void RemoveOnSignal(const char* path) {
  constexpr std::array kHarmless = {SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN,
                                    SIGTTOU, SIGURG,  SIGWINCH};
  file_to_remove = path;
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    // One that is ignored, as under nohup, stays so.
    struct sigaction action {};
    if (std::ranges::count(kHarmless, signal) == 0 &&
        sigaction(signal, nullptr, &action) == 0 &&
        action.sa_handler == SIG_DFL) {
      std::signal(signal, RemoveAndDie);
    }
  }
}

// A new file that an ending signal removes. A handler on another thread waits
// until it is made, so that it cannot remove the file too early.
Descriptor MakePartial(const char* path, mode_t mode) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  file_is_being_made = true;
  RemoveOnSignal(path);
  Descriptor file(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  file_is_being_made = false;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return file;
}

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

}  // namespace

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(
    const std::string& path) {
  auto out = absl::WrapUnique(new OutputFile);
  out->path_ = path;
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (path == "-") {
    out->file_ = Descriptor(dup(STDOUT_FILENO));
  } else if (exists ? !S_ISREG(old.st_mode) : errno != ENOENT) {
    // A pipe or a device cannot be replaced. A folder fails here, and so does a
    // loop of links.
    out->file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    // A link keeps pointing at the result.
    out->path_ = EndOfLinks(path);
    out->partial_ = std::filesystem::path(out->path_)
                        .replace_filename(absl::StrCat(
                            ".gammactl-", absl::Hex(DrawSeed()), ".partial"));
    out->file_ = MakePartial(out->partial_.c_str(),
                             exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE);
  }
  if (!out->file_.valid()) return out->Failure();
  return out;
}

OutputFile::~OutputFile() {
  if (!partial_.empty()) unlink(partial_.c_str());
  file_to_remove = nullptr;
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
  if (partial_.empty()) return absl::OkStatus();
  // Network file systems report a full disk as late as this.
  if (fsync(file_.get()) != 0 ||
      std::rename(partial_.c_str(), path_.c_str()) != 0) {
    return Failure();
  }
  file_to_remove = nullptr;
  partial_.clear();
  return absl::OkStatus();
}

}  // namespace gammad::cli
