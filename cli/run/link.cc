#include "cli/run/link.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <span>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace gammad::launcher {

std::string Encode(const Fields& fields) {
  return absl::StrJoin(fields, ".",
                       [](std::string* out, const std::string& field) {
                         out->append(absl::WebSafeBase64Escape(field));
                       });
}

Fields Decode(absl::string_view text) {
  Fields fields;
  for (const absl::string_view part : absl::StrSplit(text, '.')) {
    if (!absl::WebSafeBase64Unescape(part, &fields.emplace_back())) return {};
  }
  return fields;
}

std::optional<std::vector<std::string>> LineReader::Read(int fd) {
  std::array<char, 8192> piece{};
  const ssize_t size = read(fd, piece.data(), piece.size());
  std::vector<std::string> lines;
  if (size < 0 && errno == EAGAIN) return lines;
  if (size <= 0) {
    if (partial_.empty()) return std::nullopt;
    return std::vector{std::exchange(partial_, "")};
  }
  for (const char c : std::span(piece).first(size)) {
    if (c != '\n') partial_ += c;
    if (c == '\n' || partial_.size() == piece.size())
      lines.push_back(std::exchange(partial_, ""));
  }
  return lines;
}

Link::Link(Descriptor socket) : socket_(std::move(socket)) {
  fcntl(fd(), F_SETFL, O_NONBLOCK);
  const auto set = [this](int level, int option, int value) {
    setsockopt(fd(), level, option, &value, sizeof(value));
  };
  // A node that dies closes no socket. Five minutes outlast a network's hiccup.
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 60);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 30);
  set(IPPROTO_TCP, TCP_KEEPCNT, 8);
  set(IPPROTO_TCP, TCP_NODELAY, 1);
}

void Link::Send(const Fields& message) {
  if (unsent_.size() < 1 << 20) unsent_ += Encode(message) + "\n";
  Flush();
}

void Link::Flush() {
  if (unsent_.empty()) return;
  const ssize_t sent = send(fd(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  if (sent >= 0) {
    unsent_.erase(0, sent);
  } else if (errno != EAGAIN) {
    unsent_.clear();
  }
}

std::optional<std::vector<Fields>> Link::Receive() {
  const auto lines = reader_.Read(fd());
  if (!lines) return std::nullopt;
  std::vector<Fields> messages;
  for (const std::string& line : *lines) messages.push_back(Decode(line));
  return messages;
}

}  // namespace gammad::launcher
