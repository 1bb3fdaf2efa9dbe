#include "cli/gammactl/memory.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <string_view>
#include <thread>

#include "absl/strings/str_cat.h"
#include "common/exit_status.h"

namespace gammad::cli {
namespace {

constexpr size_t kMebibyte = 1 << 20;
constexpr size_t kStackUnderLimit = kMebibyte;

bool IsLimited() {
  return std::ranges::any_of(std::array{RLIMIT_AS, RLIMIT_DATA}, [](auto kind) {
    rlimit limit{};
    return getrlimit(kind, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  });
}

bool HasRoomFor(size_t bytes) {
  if (!IsLimited()) return true;
  void* const room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return room != MAP_FAILED && munmap(room, bytes) == 0;
}

[[noreturn]] void ExitForLackOfMemory() {
  constexpr std::string_view kMessage =
      "gammactl: out of memory; see `ulimit -v` and `ulimit -d`\n";
  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(kExitBadInput);
}

// Both gRPC's failed allocation and an exception that leaves a thread abort.
// Any other cause of that is a fault, and still ends the process as one.
void OnAbort(int signal, siginfo_t* info, void*) {
  if (info->si_code == SI_TKILL &&
      (errno == ENOMEM || !HasRoomFor(2 * kStackUnderLimit)))
    ExitForLackOfMemory();
  std::raise(signal);
}

// The libraries allocate before main begins, and this runs before they do.
void CheckRoomToStart(int, char**, char**) {
  if (!HasRoomFor(4 * kMebibyte)) ExitForLackOfMemory();
}
[[gnu::used, gnu::section(".preinit_array")]] const auto kFirstOfAll =
    CheckRoomToStart;

}  // namespace

void PrepareForLittleMemory() {
  if (!IsLimited()) return;
  struct sigaction action {};
  action.sa_sigaction = OnAbort;
  action.sa_flags = SA_SIGINFO | SA_RESETHAND;
  sigaction(SIGABRT, &action, nullptr);
  // By default each thread reserves 64 MiB of heap and 8 MiB of stack.
  mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): no thread yet.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackUnderLimit);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

absl::Status CheckRoomToConnect() {
  // gRPC starts a few threads, and more for each CPU.
  const size_t threads = 16 + 2 * std::thread::hardware_concurrency();
  const size_t bytes = threads * kStackUnderLimit + 16 * kMebibyte;
  if (HasRoomFor(bytes)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("out of memory: a connection needs ", bytes / kMebibyte,
                   " MiB free; see `ulimit -v` and `ulimit -d`"));
}

}  // namespace gammad::cli
