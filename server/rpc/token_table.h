#ifndef GAMMAD_SERVER_RPC_TOKEN_TABLE_H_
#define GAMMAD_SERVER_RPC_TOKEN_TABLE_H_

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "common/stopwatch.h"

namespace gammad {

// The names of the bearer tokens in a file. A lookup reads the file again if
// that was last done over a second ago, and a file that has gone bad leaves the
// table as it was. Thread-safe.
class TokenTable {
 public:
  static absl::StatusOr<std::unique_ptr<TokenTable>> Open(
      const std::string& path);

  std::optional<std::string> NameOf(absl::string_view token);

 private:
  // By the token's SHA-256, so that a lookup's time tells nothing of the
  // tokens.
  using Names = std::map<std::string, std::string>;

  TokenTable(std::string path, Names names)
      : path_(std::move(path)), names_(std::move(names)) {}
  static absl::StatusOr<Names> Read(const std::string& path);
  void Refresh();

  const std::string path_;
  absl::Mutex mutex_;
  Names names_ ABSL_GUARDED_BY(mutex_);
  Stopwatch read_ ABSL_GUARDED_BY(mutex_);
  absl::Status problem_ ABSL_GUARDED_BY(mutex_);  // Logged once.
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_TOKEN_TABLE_H_
