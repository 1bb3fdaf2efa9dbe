#include "server/rpc/token_table.h"

#include <openssl/sha.h>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/token_file.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

std::string Sha256(absl::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

}  // namespace

absl::StatusOr<TokenTable::Names> TokenTable::Read(const std::string& path) {
  GAMMAD_ASSIGN_OR_RETURN(const std::vector<NamedToken> tokens,
                          ReadTokenFile(path));
  Names names;
  for (const NamedToken& token : tokens) {
    // A name appears in logs and metrics, so it must not be a secret itself.
    const bool named =
        !token.name.empty() && token.name.size() < token.secret.size();
    if (!named || !names.emplace(Sha256(token.secret), token.name).second) {
      return absl::InvalidArgumentError(absl::StrCat(
          Quoted(path), ", line ", token.line, ": ",
          named
              ? "an earlier line has the same token"
              : "a line is a name, then a token that is longer than the name"));
    }
  }
  return names;
}

absl::StatusOr<std::unique_ptr<TokenTable>> TokenTable::Open(
    const std::string& path) {
  GAMMAD_ASSIGN_OR_RETURN(Names names, Read(path));
  if (names.empty())
    return absl::InvalidArgumentError(
        absl::StrCat(Quoted(path), " has no token"));
  return absl::WrapUnique(new TokenTable(path, std::move(names)));
}

// Other calls go on while one waits for the file system.
void TokenTable::Refresh() {
  {
    const absl::MutexLock lock(&mutex_);
    if (read_.Elapsed() < absl::Seconds(1)) return;
    read_ = {};
  }
  absl::StatusOr<Names> names = Read(path_);
  const absl::MutexLock lock(&mutex_);
  if (!names.ok() && names.status() != problem_) {
    spdlog::warn("keeping the old tokens: {}",
                 std::string(names.status().message()));
  }
  problem_ = names.status();
  if (names.ok() && *names != names_) {
    names_ = *std::move(names);
    spdlog::info("reloaded {}, which has {} tokens", Quoted(path_),
                 names_.size());
  }
}

std::optional<std::string> TokenTable::NameOf(absl::string_view token) {
  Refresh();
  const std::string digest = Sha256(token);
  const absl::MutexLock lock(&mutex_);
  const auto known = names_.find(digest);
  return known == names_.end() ? std::nullopt : std::optional(known->second);
}

}  // namespace gammad
