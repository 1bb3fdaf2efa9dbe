#include "engine/in_process/threads.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <thread>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "gammad/device_queue.h"

namespace gammad {
namespace {

// They take a few times as long to make as a thread takes to start.
constexpr uint64_t kSamplesForAThread = 1 << 17;

std::atomic<int> thread_limit = 0;

absl::string_view Variable(const char* name) {
  return absl::NullSafeStringView(
      std::getenv(name));  // NOLINT(concurrency-mt-unsafe)
}

absl::StatusOr<int> DefaultThreads() {
  int threads = thread_limit;
  if (threads > 0) return threads;
  if (const absl::string_view own = Variable("GAMMAD_NUM_THREADS");
      !own.empty()) {
    if (absl::SimpleAtoi(own, &threads) && threads > 0) return threads;
    return absl::InvalidArgumentError(
        absl::StrCat("GAMMAD_NUM_THREADS is ", Quoted(own),
                     "; it must be a whole number above 0"));
  }
  // It may list a number for each level of nesting.
  const absl::string_view omp = Variable("OMP_NUM_THREADS");
  return absl::SimpleAtoi(omp.substr(0, omp.find(',')), &threads) && threads > 0
             ? threads
             : AllowedCpus();
}

}  // namespace

void SetNumThreads(int threads) { thread_limit = threads; }

int AllowedCpus() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0
             ? CPU_COUNT(&allowed)
             : 1;
}

absl::StatusOr<int> ThreadsFor(uint64_t samples, int asked) {
  const uint64_t useful = samples / kSamplesForAThread;
  if (useful < 2) return 1;
  if (asked <= 0) {
    GAMMAD_ASSIGN_OR_RETURN(asked, DefaultThreads());
  }
  return std::min<uint64_t>(useful, std::min(asked, AllowedCpus()));
}

absl::Status InPieces(Range range, uint64_t size, int threads,
                      const Progress& progress,
                      absl::FunctionRef<void(Range, int)> use) {
  const Pieces pieces(range, size);
  std::atomic<uint64_t> next = 0;
  std::atomic<bool> stopped = false;
  std::exception_ptr error;
  std::atomic_flag failed;
  const auto run = [&](int worker) {
    try {
      for (uint64_t i = 0; !stopped && (i = next++) < pieces.count();) {
        use(pieces[i], worker);
        if (worker == 0 && progress && i + 1 != pieces.count() &&
            !progress(pieces[i + 1].offset))
          stopped = true;
      }
    } catch (const std::exception&) {
      stopped = true;
      if (!failed.test_and_set()) error = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> others;
    try {
      for (int worker = 1; worker < threads; ++worker)
        others.emplace_back(run, worker);
    } catch (const std::exception&) {
      // Those that did start do all the work.
    }
    run(0);
  }
  if (error) std::rethrow_exception(error);
  return stopped ? CancelledByCaller() : absl::OkStatus();
}

}  // namespace gammad
