#include "tests/drivers/common/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <csignal>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "tests/drivers/common/misuse.h"

namespace gammad::drivers {
namespace {

void OnSegmentationFault(int signal, siginfo_t* info, void* /*context*/);

struct Heap {
  Heap() {
    struct sigaction action = {};
    action.sa_sigaction = OnSegmentationFault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &previous_action);
  }

  struct sigaction previous_action = {};
  absl::Mutex mutex;
  std::vector<std::shared_ptr<Allocation>> live ABSL_GUARDED_BY(mutex);
};

Heap& TheHeap() {
  static auto* const heap = new Heap;
  return *heap;
}

// May lock: the signal is synchronous, and no code under the lock makes the
// accesses that raise it.
void OnSegmentationFault(int signal, siginfo_t* info, void* /*context*/) {
  Heap& heap = TheHeap();
  absl::MutexLock lock(&heap.mutex);
  for (const auto& allocation : heap.live) {
    if (allocation->Contains(info->si_addr, 1)) {
      Misuse("the host touched device memory");
    }
    if (Distance(allocation->device_view().data(), info->si_addr) <
        allocation->size()) {
      Misuse("the device was not granted this access to memory");
    }
    if (allocation->caller_view().Surrounds(info->si_addr) ||
        allocation->device_view().Surrounds(info->si_addr)) {
      Misuse("access out of bounds of an allocation of ", allocation->size(),
             " bytes");
    }
  }
  sigaction(signal, &heap.previous_action, nullptr);
  // A fault happens again on return, but a signal that was sent does not.
  if (info->si_code <= 0) std::raise(signal);
}

void Retire(const std::shared_ptr<Allocation>& allocation) {
  if (allocation.use_count() > 1) Misuse("memory freed while in use");
  allocation->CheckSlack();
}

}  // namespace

void* Allocate(MemoryKind kind, size_t size,
               std::shared_ptr<const void> context, PhysicalDevice& device) {
  if (kind == MemoryKind::kDevice) {
    return MapInContext(
        DeviceMemory::Create(device, size, /*exportable=*/false),
        std::move(context));
  }
  return AddAllocation(
      std::make_shared<Allocation>(kind, size, std::move(context), device));
}

void* MapInContext(std::shared_ptr<const DeviceMemory> memory,
                   std::shared_ptr<const void> context) {
  auto addresses =
      std::make_shared<GuardedPages>(memory->size(), PROT_NONE, -1);
  return AddAllocation(std::make_shared<Allocation>(
      std::move(memory), std::move(addresses), std::move(context)));
}

void* AddAllocation(std::shared_ptr<Allocation> allocation) {
  Heap& heap = TheHeap();
  absl::MutexLock lock(&heap.mutex);
  return heap.live.emplace_back(std::move(allocation))->caller_view().data();
}

std::shared_ptr<Allocation> FindAllocation(const void* address) {
  Heap& heap = TheHeap();
  absl::MutexLock lock(&heap.mutex);
  for (const auto& allocation : heap.live) {
    if (allocation->caller_view().Surrounds(address)) return allocation;
  }
  return nullptr;
}

bool Free(const void* address, const void* context) {
  Heap& heap = TheHeap();
  absl::MutexLock lock(&heap.mutex);
  const auto found = std::find_if(
      heap.live.begin(), heap.live.end(), [address](const auto& allocation) {
        return allocation->caller_view().data() == address;
      });
  if (found == heap.live.end()) return false;
  CheckContext(**found, context);
  Retire(*found);
  heap.live.erase(found);
  return true;
}

void FreeAll(const void* context) {
  Heap& heap = TheHeap();
  absl::MutexLock lock(&heap.mutex);
  std::erase_if(heap.live, [context](const auto& allocation) {
    if (allocation->context() != context) return false;
    Retire(allocation);
    return true;
  });
}

void CheckContext(const Allocation& allocation, const void* context) {
  if (allocation.kind() != MemoryKind::kPortableHost &&
      allocation.context() != nullptr && allocation.context() != context) {
    Misuse("memory of another context");
  }
}

}  // namespace gammad::drivers
