#include "server/rpc/users.h"

#include <pwd.h>

#include <map>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "common/never_freed.h"

namespace gammad {
namespace {

constexpr size_t kEntryBytes = 64 << 10;
constexpr size_t kMostRememberedUsers = 4096;

std::string LookUpName(uid_t user) {
  std::vector<char> strings(kEntryBytes);
  passwd entry = {};
  passwd* found = nullptr;
  getpwuid_r(user, &entry, strings.data(), strings.size(), &found);
  // Two directories may each have a user of one name, and a name may look like
  // another user's number.
  return found != nullptr && FindUser(entry.pw_name) == user
             ? entry.pw_name
             : absl::StrCat(user);
}

}  // namespace

std::optional<uid_t> FindUser(const std::string& name) {
  if (uid_t number = 0; absl::SimpleAtoi(name, &number)) return number;
  std::vector<char> strings(kEntryBytes);
  passwd entry = {};
  passwd* found = nullptr;
  getpwnam_r(name.c_str(), &entry, strings.data(), strings.size(), &found);
  return found == nullptr ? std::nullopt : std::optional(entry.pw_uid);
}

std::string NameOfUser(uid_t user) {
  static auto& mutex = *NeverFreed(new absl::Mutex);
  static auto& names = *NeverFreed(new std::map<uid_t, std::string>);
  {
    const absl::MutexLock lock(&mutex);
    if (const auto known = names.find(user); known != names.end())
      return known->second;
  }
  // Other users' calls go on meanwhile.
  std::string name = LookUpName(user);
  const absl::MutexLock lock(&mutex);
  if (names.size() >= kMostRememberedUsers) names.clear();
  return names.emplace(user, std::move(name)).first->second;
}

}  // namespace gammad
