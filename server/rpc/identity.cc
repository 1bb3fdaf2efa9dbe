#include "server/rpc/identity.h"

#include <unistd.h>

#include <algorithm>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "grpc/grpc_security_constants.h"
#include "server/rpc/access_log.h"
#include "server/rpc/peer.h"
#include "server/rpc/users.h"

namespace gammad {
namespace {

absl::StatusOr<std::string> TenantOfToken(absl::string_view header,
                                          TokenTable& tokens) {
  constexpr absl::string_view kScheme = "Bearer ";
  const std::optional<std::string> name =
      absl::StartsWithIgnoreCase(header, kScheme)
          ? tokens.NameOf(header.substr(kScheme.size()))
          : std::nullopt;
  if (name) return "token:" + *name;
  return absl::UnauthenticatedError(
      "the daemon does not know this bearer token");
}

// For a caller who has shown no token, and whose user is not known.
absl::StatusOr<std::string> TenantOfStranger(
    const grpc::CallbackServerContext& context, absl::string_view peer,
    const IdentityOptions& options) {
  if (!absl::StartsWith(peer, "ipv"))
    return absl::UnauthenticatedError("the daemon cannot tell who is calling");
  if (options.tokens) {
    return absl::UnauthenticatedError(
        "the daemon asks for a bearer token; name its file with --token-file "
        "or GAMMAD_TOKEN_FILE");
  }
  if (const auto proof =
          options.client_certificates ? context.auth_context() : nullptr) {
    const auto subjects =
        proof->FindPropertyValues(GRPC_X509_SUBJECT_PROPERTY_NAME);
    if (!subjects.empty())
      return "cert:" + std::string(subjects[0].data(), subjects[0].size());
  }
  return "local";
}

}  // namespace

absl::string_view HeaderOf(const grpc::CallbackServerContext& context,
                           const char* name) {
  const auto header = context.client_metadata().find(name);
  if (header == context.client_metadata().end()) return {};
  return {header->second.data(), header->second.size()};
}

Caller Identify(const grpc::CallbackServerContext& context,
                const IdentityOptions& options) {
  const std::string address = context.peer();
  const std::optional<ucred> process = CredentialsOfPeer(address);
  Caller caller;
  caller.peer = process ? Describe(*process) : address;
  absl::StatusOr<std::string> tenant;
  if (options.tokens && context.client_metadata().count("authorization") != 0) {
    // It has that tenant's rights and no more, whichever user sends it.
    tenant = TenantOfToken(HeaderOf(context, "authorization"), *options.tokens);
  } else if (process) {
    tenant = "user:" + NameOfUser(process->uid);
    caller.is_admin =
        process->uid == geteuid() ||
        std::ranges::count(options.admin_users, process->uid) != 0;
  } else {
    tenant = TenantOfStranger(context, address, options);
  }
  caller.refusal = tenant.status();
  if (tenant.ok()) {
    caller.tenant = *std::move(tenant);
  } else {
    LogRefusal(absl::StrCat(caller.peer, ": ", caller.refusal.message()));
  }
  return caller;
}

}  // namespace gammad
