#include "tests/drivers/cuda/fibers.h"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstddef>
#include <memory>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "tests/drivers/common/misuse.h"

namespace gammad::drivers::cuda {
namespace {

using boost::context::fiber;
using boost::context::stack_context;

// Keeps stacks for the next block: mapping them takes longer than running it.
class StackPool {
 public:
  static stack_context allocate() {
    if (Spare().empty()) {
      return boost::context::protected_fixedsize_stack(kStackSize).allocate();
    }
    const stack_context stack = Spare().back();
    Spare().pop_back();
    return stack;
  }

  static void deallocate(stack_context& stack) { Spare().push_back(stack); }

 private:
  static constexpr size_t kStackSize = size_t{64} << 10;

  static std::vector<stack_context>& Spare() {
    static auto* const spare = new std::vector<stack_context>;
    return *spare;
  }
};

constexpr const char* kBarrier = "__syncthreads";
constexpr const char* kEnd = "the kernel's end";

struct Thread {
  fiber context;
  fiber* scheduler = nullptr;  // Where it goes when it waits.
  const char* waits_at = kEnd;
  uint64_t value = 0;  // What it brought there.
};

struct Warp {
  std::array<Thread, kWarpLanes> lanes;
  LaneValues values = {};  // Of their last meeting.
};

uint32_t current_thread = 0;
Warp* current_warp = nullptr;

void Wait(const char* operation, uint64_t value) {
  Thread& thread = current_warp->lanes[current_thread % kWarpLanes];
  thread.waits_at = operation;
  thread.value = value;
  *thread.scheduler = std::move(*thread.scheduler).resume();
}

// Runs each lane up to its next meeting, and returns the name of that.
absl::string_view Advance(Warp& warp, uint32_t number,
                          std::minstd_rand& random) {
  current_warp = &warp;
  // Any odd step visits every lane.
  const uint32_t first = random();
  const uint32_t step = random() | 1;
  for (uint32_t i = 0; i < kWarpLanes; ++i) {
    const uint32_t lane = (first + i * step) % kWarpLanes;
    current_thread = number * kWarpLanes + lane;
    Thread& thread = warp.lanes[lane];
    thread.waits_at = kEnd;
    thread.context = std::move(thread.context).resume();
  }
  const char* const meeting = warp.lanes[0].waits_at;
  for (uint32_t lane = 0; lane < kWarpLanes; ++lane) {
    const Thread& thread = warp.lanes[lane];
    if (thread.waits_at != meeting &&
        absl::string_view(thread.waits_at) != meeting) {
      Misuse("the lanes of a warp disagree: lane 0 came to ", meeting,
             " and lane ", lane, " to ", thread.waits_at);
    }
    warp.values[lane] = thread.value;
  }
  return meeting;
}

}  // namespace

void RunBlock(uint32_t threads, uint32_t seed, absl::FunctionRef<void()> body) {
  if (threads % kWarpLanes != 0) Misuse("a block of ", threads, " threads");
  std::vector<Warp> warps(threads / kWarpLanes);
  for (Warp& warp : warps) {
    for (Thread& thread : warp.lanes) {
      thread.context = fiber(std::allocator_arg, StackPool(),
                             [body, &thread](fiber&& scheduler) {
                               thread.scheduler = &scheduler;
                               body();
                               return std::move(scheduler);
                             });
    }
  }
  std::minstd_rand random(seed + 1);
  for (size_t ended = 0; ended != warps.size();) {
    if (ended != 0) Misuse("only some threads reached a barrier");
    std::vector<uint32_t> running(warps.size());
    std::iota(running.begin(), running.end(), 0);
    while (!running.empty()) {
      const auto next = running.begin() + random() % running.size();
      // A warp may get far ahead of the others.
      absl::string_view meeting;
      do {
        meeting = Advance(warps[*next], *next, random);
      } while (meeting != kEnd && meeting != kBarrier && random() % 64 != 0);
      if (meeting == kEnd) ++ended;
      if (meeting == kEnd || meeting == kBarrier) running.erase(next);
    }
  }
}

uint32_t CurrentThread() { return current_thread; }

void SyncThreads() { Wait(kBarrier, 0); }

const LaneValues& MeetWarp(const char* operation, uint32_t mask,
                           uint64_t value) {
  if (mask != ~0U) Misuse(operation, " with a mask that leaves out some lanes");
  Wait(operation, value);
  return current_warp->values;
}

}  // namespace gammad::drivers::cuda
