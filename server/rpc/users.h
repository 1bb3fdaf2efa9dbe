// The node's users, by name and by number. Thread-safe.

#ifndef GAMMAD_SERVER_RPC_USERS_H_
#define GAMMAD_SERVER_RPC_USERS_H_

#include <sys/types.h>

#include <optional>
#include <string>

namespace gammad {

// From a name, or a number in decimal.
std::optional<uid_t> FindUser(const std::string& name);

// The user's name, or its number if it has no name that means it alone. The
// answer is remembered, since a site's directory may be slow.
std::string NameOfUser(uid_t user);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_USERS_H_
