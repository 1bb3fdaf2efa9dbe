#include "common/address.h"

#include <arpa/inet.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <filesystem>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "common/text.h"

namespace gammad {

absl::StatusOr<Address> Address::Parse(absl::string_view text) {
  Address address;
  absl::string_view rest = absl::StripAsciiWhitespace(text);
  if (absl::ConsumePrefix(&rest, "unix:")) {
    if (absl::StartsWith(rest, "///")) rest.remove_prefix(2);
    constexpr size_t kLongest = sizeof(sockaddr_un::sun_path) - 1;
    if (rest.empty() || rest.size() > kLongest) {
      return absl::InvalidArgumentError(
          absl::StrCat("address ", Quoted(text), " has a path of ", rest.size(),
                       " bytes; a socket's path has 1 to ", kLongest));
    }
    address.path = std::string(rest);
    return address;
  }
  const size_t colon = rest.rfind(':');
  uint32_t port = 0;
  if (colon == absl::string_view::npos || colon == 0 ||
      absl::StrContains(rest, '/') ||
      !absl::SimpleAtoi(rest.substr(colon + 1), &port) ||
      port > std::numeric_limits<uint16_t>::max()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "address is ", Quoted(text), "; it must be unix:PATH or HOST:PORT"));
  }
  address.host = std::string(rest.substr(0, colon));
  address.port = static_cast<uint16_t>(port);
  return address;
}

Address Address::Default() {
  Address address;
  address.path = absl::StrCat("/tmp/gammad-", geteuid(), "/gammad.sock");
  return address;
}

bool Address::IsLoopback() const {
  in_addr ipv4{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &ipv4) == 1 &&
          ntohl(ipv4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

std::string Address::ToString() const {
  return is_unix() ? "unix:" + path : absl::StrCat(host, ":", port);
}

std::string ToString(const std::vector<Address>& addresses) {
  return absl::StrJoin(addresses, ", ",
                       [](std::string* out, const Address& address) {
                         out->append(address.ToString());
                       });
}

std::string Unbracketed(const std::string& host) {
  return std::string(absl::StripSuffix(absl::StripPrefix(host, "["), "]"));
}

std::string Address::NormalPath() const {
  return std::filesystem::path(path).lexically_normal();
}

std::string Address::ToGrpcTarget() const {
  if (!is_unix()) return "dns:///" + ToString();
  std::string target = "unix:";
  for (const char c : NormalPath()) {
    if (absl::ascii_isalnum(c) || c == '/') {
      target += c;
    } else {
      absl::StrAppendFormat(&target, "%%%02X", static_cast<unsigned char>(c));
    }
  }
  return target;
}

std::optional<std::string> Address::DescriptorPath() const {
  // A leading @ would make it abstract.
  std::string name =
      absl::StrCat(absl::StartsWith(path, "@") ? "./" : "", path, ".fd");
  if (!is_unix() || name.size() >= sizeof(sockaddr_un::sun_path))
    return std::nullopt;
  return name;
}

absl::Status Address::CheckPrivate() const {
  const std::string folder = std::filesystem::path(path).parent_path();
  struct stat info {};
  if (*this != Default() || lstat(folder.c_str(), &info) != 0 ||
      (S_ISDIR(info.st_mode) && info.st_uid == geteuid() &&
       (info.st_mode & (S_IRWXG | S_IRWXO)) == 0)) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(absl::StrCat(
      folder,
      " is not a folder of this user's with mode 0700; remove it, or "
      "name another socket with --listen and --server"));
}

absl::StatusOr<HostNames> LookUpHost(const Address& address) {
  addrinfo hints{};
  hints.ai_flags = AI_PASSIVE;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  const int error = getaddrinfo(
      address.host.empty() ? nullptr : Unbracketed(address.host).c_str(),
      absl::StrCat(address.port).c_str(), &hints, &first);
  if (error == 0) return HostNames(first, freeaddrinfo);
  return error == EAI_AGAIN ? absl::UnavailableError(gai_strerror(error))
                            : absl::NotFoundError(gai_strerror(error));
}

std::optional<Address> NumericAddress(const sockaddr* name) {
  char host[NI_MAXHOST];
  if (name == nullptr) return std::nullopt;
  const bool ipv4 = name->sa_family == AF_INET;
  if (getnameinfo(name, ipv4 ? sizeof(sockaddr_in) : sizeof(sockaddr_in6), host,
                  sizeof(host), nullptr, 0, NI_NUMERICHOST) != 0)
    return std::nullopt;
  // Both families keep their port in the same place.
  return Address{"", ipv4 ? host : absl::StrCat("[", host, "]"),
                 ntohs(reinterpret_cast<const sockaddr_in*>(name)->sin_port)};
}

}  // namespace gammad
