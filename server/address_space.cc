#include "server/address_space.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <new>
#include <system_error>
#include <thread>

#include "absl/strings/str_cat.h"
#include "common/cgroup.h"
#include "common/exit_status.h"
#include "server/footprint.h"
#include "server/rpc/server.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

rlim_t AddressLimit() {
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

// gRPC's pools of threads grow with the node's CPUs.
uint64_t GrpcStackBytes() {
  size_t stack = 0;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_getstacksize(&attributes, &stack);
  pthread_attr_destroy(&attributes);
  return stack * (kReflectionThreads + 12 +
                  2 * std::min(std::thread::hardware_concurrency(), 32U));
}

[[noreturn]] void ExitOnException() {
  try {
    if (const auto thrown = std::current_exception())
      std::rethrow_exception(thrown);
  } catch (const std::bad_alloc&) {
    spdlog::critical("exiting, because there is no memory left");
    std::_Exit(kExitUnavailable);
  } catch (const std::system_error& error) {
    spdlog::critical(
        "exiting, because the system refused a thread or memory: {}",
        error.what());
    std::_Exit(kExitUnavailable);
  } catch (const std::exception& error) {
    spdlog::critical("aborting: {}", error.what());
  }
  std::abort();
}

}  // namespace

void PrepareForScarceMemory() {
  std::set_terminate(ExitOnException);
  // Each further arena would take 64 MiB of addresses, whenever malloc chose.
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread has started.
  if (AddressLimit() != RLIM_INFINITY) mallopt(M_ARENA_MAX, 1);
}

absl::StatusOr<uint64_t> BudgetThatFits(uint64_t budget) {
  constexpr uint64_t kLeastBudget = 32 << 20;
  // For the messages that are being parsed, and gRPC's overshoot.
  constexpr uint64_t kSpare = 64 << 20;
  const uint64_t group = CgroupMemoryLimit();
  const uint64_t outside =
      MeasureFootprint().resident + std::max(kSpare, group / 8);
  if (const uint64_t room =
          std::max(group - std::min(group, outside), kLeastBudget);
      room < budget) {
    budget = room;
    spdlog::info(
        "the memory budget is {} MiB, since the cgroup's limit is {} MiB",
        budget >> 20, group >> 20);
  }
  const uint64_t limit = AddressLimit();
  if (limit == RLIM_INFINITY) return budget;
  const uint64_t taken = MeasureFootprint().mapped + GrpcStackBytes() + kSpare;
  const uint64_t least = taken + kLeastBudget + 2 * GrpcQuota(kLeastBudget);
  if (limit < least) {
    return absl::ResourceExhaustedError(
        absl::StrCat("`ulimit -v` is ", limit >> 10,
                     ", and the daemon needs at least ", least >> 10));
  }
  const uint64_t room = limit - taken;
  if (room - 2 * GrpcQuota(room) >= budget) return budget;
  budget = room - 2 * GrpcQuota(room);
  spdlog::info("the memory budget is {} MiB, since `ulimit -v` is {}",
               budget >> 20, limit >> 10);
  return budget;
}

}  // namespace gammad
