#include "cli/run/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/one_line.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "common/text.h"

namespace gammad::launcher {
namespace {

std::vector<char*> PointersTo(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

// Returns only on failure, with errno set.
void Execute(const Command& command) {
  if (command.input >= 0) dup2(command.input, STDIN_FILENO);
  if (command.output >= 0) {
    dup2(command.output, STDOUT_FILENO);
    dup2(command.output, STDERR_FILENO);
  }
  if (command.prepare) command.prepare();
  std::vector<std::string> words = command.words;
  std::vector<std::string> variables;
  for (const auto& [name, value] : command.environment)
    variables.push_back(absl::StrCat(name, "=", value));
  execvpe(words.front().c_str(), PointersTo(words).data(),
          PointersTo(variables).data());
}

}  // namespace

Environment CurrentEnvironment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::pair<std::string, std::string> variable =
        absl::StrSplit(*entry, absl::MaxSplits('=', 1));
    environment.insert(variable);
  }
  return environment;
}

std::string ValueOf(const Environment& environment, const std::string& name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

absl::StatusOr<Process> Process::Start(const Command& command) {
  // A successful exec closes it, and a failed one writes errno to it.
  GAMMAD_ASSIGN_OR_RETURN(Pipe failure, Pipe::Open());
  const pid_t pid = fork();
  if (pid < 0) return absl::ErrnoToStatus(errno, "cannot fork");
  int error = 0;
  if (pid == 0) {
    Execute(command);
    error = errno;
    std::_Exit(write(failure.writer.get(), &error, sizeof(error)) < 0 ? 2 : 1);
  }
  Process process(pid);
  failure.writer = Descriptor();
  if (read(failure.reader.get(), &error, sizeof(error)) <= 0) return process;
  return absl::ErrnoToStatus(error,
                             "cannot run " + Quoted(command.words.front()));
}

absl::StatusOr<Process> Process::Fork(const std::function<void()>& body) {
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid < 0) return absl::ErrnoToStatus(errno, "cannot fork");
  if (pid > 0) return Process(pid);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() == parent) body();
  std::_Exit(0);
}

// The wait is bounded, since a process that is stuck in a driver may never die.
Process::~Process() {
  if (pid_ == 0) return;
  Signal(SIGKILL);
  for (const Stopwatch dying; !Ended() && dying.Elapsed() < absl::Seconds(2);)
    poll(nullptr, 0, 1);
}

void Process::Signal(int signal) {
  if (!Ended()) kill(pid_, signal);
}

std::optional<int> Process::Ended() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_)
    status_ = status;
  return status_;
}

std::string DescribeEnd(int wait_status) {
  return WIFSIGNALED(wait_status)
             ? absl::StrCat("was killed by signal ", WTERMSIG(wait_status))
             : absl::StrCat("exited with status ", WEXITSTATUS(wait_status));
}

absl::StatusOr<Pipe> Pipe::Open() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    return absl::ErrnoToStatus(errno, "cannot make a pipe");
  return Pipe{Descriptor(ends[0]), Descriptor(ends[1])};
}

absl::StatusOr<std::string> OutputOf(const std::vector<std::string>& words) {
  constexpr absl::Duration kLimit = absl::Seconds(30);
  GAMMAD_ASSIGN_OR_RETURN(Pipe pipe, Pipe::Open());
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  GAMMAD_ASSIGN_OR_RETURN(const Process process,
                          Process::Start({.words = words,
                                          .input = nothing.get(),
                                          .output = pipe.writer.get()}));
  pipe.writer = Descriptor();
  std::string text;
  std::array<char, 4096> piece{};
  for (const Stopwatch age; age.Elapsed() < kLimit;) {
    if (!AwaitInput(pipe.reader.get(), kLimit - age.Elapsed())) continue;
    const ssize_t size = read(pipe.reader.get(), piece.data(), piece.size());
    if (size <= 0) return text;
    text.append(piece.data(), size);
  }
  return absl::DeadlineExceededError(absl::StrCat(
      words.front(), " gave no answer in ", absl::FormatDuration(kLimit)));
}

bool AwaitInput(int fd, absl::Duration limit) {
  pollfd wanted = {fd, POLLIN, 0};
  const timespec time = absl::ToTimespec(std::max(limit, absl::ZeroDuration()));
  return ppoll(&wanted, 1, &time, nullptr) > 0;
}

void Say(absl::string_view text) {
  std::fputs(absl::StrCat("gammad-run: ", OneLine(text), "\n").c_str(), stderr);
}

}  // namespace gammad::launcher
