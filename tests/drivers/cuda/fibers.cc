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

uint32_t current_thread = 0;
// Where the running thread goes at a barrier.
fiber* current_caller = nullptr;

}  // namespace

void RunBlock(uint32_t threads, uint32_t seed, absl::FunctionRef<void()> body) {
  std::vector<fiber> fibers;
  fibers.reserve(threads);
  for (uint32_t i = 0; i < threads; ++i) {
    fibers.emplace_back(std::allocator_arg, StackPool(),
                        [body](fiber&& caller) {
                          current_caller = &caller;
                          body();
                          return std::move(caller);
                        });
  }
  std::vector<uint32_t> order(threads);
  std::iota(order.begin(), order.end(), 0);
  std::minstd_rand random(seed + 1);
  for (uint32_t waiting = threads; waiting != 0;) {
    if (waiting != threads) Misuse("only some threads reached a barrier");
    std::shuffle(order.begin(), order.end(), random);
    for (const uint32_t thread : order) {
      current_thread = thread;
      fibers[thread] = std::move(fibers[thread]).resume();
      if (!fibers[thread]) --waiting;
    }
  }
}

uint32_t CurrentThread() { return current_thread; }

void SyncThreads() {
  fiber* const caller = current_caller;
  *caller = std::move(*caller).resume();
  current_caller = caller;
}

}  // namespace gammad::drivers::cuda
