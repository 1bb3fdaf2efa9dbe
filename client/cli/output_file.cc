#include "client/cli/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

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

void RemoveAndDie(int signal) {
  if (const char* path = file_to_remove) unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void RemoveOnSignal(const char* path) {
  file_to_remove = path;
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ}) {
    // One that is ignored, as under nohup, stays so.
    if (std::signal(signal, RemoveAndDie) == SIG_IGN)
      std::signal(signal, SIG_IGN);
  }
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
  } else if (exists && !S_ISREG(old.st_mode)) {
    // A pipe or a device cannot be replaced, and a folder fails here.
    out->file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    // A link keeps pointing at the result.
    std::error_code error;
    const auto target = std::filesystem::weakly_canonical(path, error);
    if (!error) out->path_ = target;
    out->partial_ = std::filesystem::path(out->path_)
                        .replace_filename(absl::StrCat(
                            ".gammactl-", absl::Hex(DrawSeed()), ".partial"));
    RemoveOnSignal(out->partial_.c_str());
    out->file_ = Descriptor(
        open(out->partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
             exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE));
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
