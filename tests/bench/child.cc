#include "tests/bench/child.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

namespace gammad::bench {
namespace {

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Child>> Child::Start(
    std::vector<std::string> command, std::vector<std::string> variables) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return absl::ErrnoToStatus(errno, "socketpair");
  auto child = std::make_unique<Child>();
  child->socket_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  for (char** inherited = environ; *inherited != nullptr; ++inherited)
    variables.emplace_back(*inherited);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO})
    posix_spawn_file_actions_adddup2(&actions, theirs.get(), fd);
  const int error =
      posix_spawnp(&child->pid_, command[0].c_str(), &actions, nullptr,
                   Pointers(command).data(), Pointers(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return absl::ErrnoToStatus(error, command[0]);
  return child;
}

Child::~Child() {
  if (!Running()) return;
  kill(pid_, SIGTERM);
  waitpid(pid_, nullptr, 0);
}

bool Child::Running() {
  if (pid_ != 0 && waitpid(pid_, nullptr, WNOHANG) != 0) pid_ = 0;
  return pid_ != 0;
}

absl::StatusOr<std::string> Child::Ask(const std::string& request) const {
  const std::string line = request + "\n";
  send(socket_.get(), line.data(), line.size(), MSG_NOSIGNAL);
  std::string reply;
  while (!reply.ends_with('\n')) {
    std::array<char, 256> part{};
    const ssize_t size = recv(socket_.get(), part.data(), part.size(), 0);
    if (size <= 0) return absl::UnavailableError("its process has ended");
    reply.append(part.data(), size);
  }
  return reply;
}

std::string Beside(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

}  // namespace gammad::bench
