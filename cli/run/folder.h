// A job's private folder. It has the same path on every node, so one value of a
// variable gives each rank its own node's socket and credentials.
#ifndef GAMMAD_CLI_RUN_FOLDER_H_
#define GAMMAD_CLI_RUN_FOLDER_H_

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "common/descriptor.h"

namespace gammad::launcher {

// What it holds.
inline constexpr const char* kSocketFile = "socket";
inline constexpr const char* kAuthorityFile = "ca.pem";
inline constexpr const char* kTokenFile = "token";
inline constexpr const char* kCacheFolder = "cache";

// The head and an agent may be on one node, and then share it. Each holds a
// lock, and the last to leave removes the folder.
class Folder {
 public:
  // A path in `parent` that no other job has.
  static absl::StatusOr<std::string> NewPath(const std::string& parent);

  // Also removes any folders beside it that killed jobs of this user have left.
  static absl::StatusOr<Folder> Enter(const std::string& path);

  Folder(Folder&&) = default;
  ~Folder();

  std::string PathOf(const std::string& name) const {
    return path_ + "/" + name;
  }

  // A reader sees the whole file or none.
  absl::Status Write(const std::string& name, const std::string& text) const;

 private:
  Folder(std::string path, Descriptor lock)
      : path_(std::move(path)), lock_(std::move(lock)) {}

  std::string path_;
  Descriptor lock_;
};

}  // namespace gammad::launcher

#endif  // GAMMAD_CLI_RUN_FOLDER_H_
