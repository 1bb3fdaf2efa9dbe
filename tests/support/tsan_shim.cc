// Debian's Abseil and gRPC are not built for TSan, which therefore sees none of
// their synchronisation. Linked into a program, these take the place of some of
// their functions, tell TSan what each guarantees, and call the original.

#include <dlfcn.h>
#include <grpc/grpc.h>
#include <grpc/support/sync.h>
#include <sanitizer/tsan_interface.h>

#include "absl/synchronization/mutex.h"
#include "grpcpp/support/server_callback.h"

namespace {

// The library's function of the same name as the caller.
__attribute__((noinline)) void* Original() {
  Dl_info caller{};
  dladdr(__builtin_return_address(0), &caller);
  return dlsym(RTLD_NEXT, caller.dli_sname);
}

template <typename Result, typename... Arguments>
Result Forward(void* function, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

// Lets go of a lock for as long as it lives.
class Released {
 public:
  explicit Released(void* lock) : lock_(lock) { __tsan_release(lock_); }
  ~Released() { __tsan_acquire(lock_); }

 private:
  void* lock_;
};

// A condition runs with the lock held, on whichever thread has it.
struct Guarded {
  absl::Mutex* mutex;
  const absl::Condition& condition;
};

// The waiter's own thread wrote the members, which only the lock orders. With a
// void pointer, Abseil calls this through no template that TSan would watch.
__attribute__((no_sanitize("thread"))) bool Holds(void* argument) {
  const auto* const guarded = static_cast<const Guarded*>(argument);
  __tsan_acquire(guarded->mutex);
  const bool holds = guarded->condition.Eval();
  __tsan_release(guarded->mutex);
  return holds;
}

}  // namespace

#define GAMMAD_ORIGINAL static void* const original = Original()

void absl::Mutex::Lock() ABSL_NO_THREAD_SAFETY_ANALYSIS {
  GAMMAD_ORIGINAL;
  Forward<void>(original, this);
  __tsan_acquire(this);
}

bool absl::Mutex::TryLock() ABSL_NO_THREAD_SAFETY_ANALYSIS {
  GAMMAD_ORIGINAL;
  const bool locked = Forward<bool>(original, this);
  if (locked) __tsan_acquire(this);
  return locked;
}

void absl::Mutex::Unlock() ABSL_NO_THREAD_SAFETY_ANALYSIS {
  GAMMAD_ORIGINAL;
  __tsan_release(this);
  Forward<void>(original, this);
}

void absl::Mutex::LockWhen(const Condition& cond)
    ABSL_NO_THREAD_SAFETY_ANALYSIS {
  Lock();
  Await(cond);
}

void absl::Mutex::Await(const Condition& cond) {
  AwaitWithTimeout(cond, InfiniteDuration());
}

bool absl::Mutex::AwaitWithTimeout(const Condition& cond, Duration timeout) {
  GAMMAD_ORIGINAL;
  Guarded guarded{this, cond};
  const Condition wrapped(&Holds, static_cast<void*>(&guarded));
  const Released released(this);
  return Forward<bool>(original, this, &wrapped, timeout);
}

void absl::CondVar::Wait(Mutex* mu) {
  GAMMAD_ORIGINAL;
  const Released released(mu);
  Forward<void>(original, this, mu);
}

bool absl::CondVar::WaitWithTimeout(Mutex* mu, Duration timeout) {
  GAMMAD_ORIGINAL;
  const Released released(mu);
  return Forward<bool>(original, this, mu, timeout);
}

void gpr_mu_lock(gpr_mu* mu) {
  GAMMAD_ORIGINAL;
  Forward<void>(original, mu);
  __tsan_acquire(mu);
}

void gpr_mu_unlock(gpr_mu* mu) {
  GAMMAD_ORIGINAL;
  __tsan_release(mu);
  Forward<void>(original, mu);
}

int gpr_cv_wait(gpr_cv* cv, gpr_mu* mu, gpr_timespec abs_deadline) {
  GAMMAD_ORIGINAL;
  const Released released(mu);
  return Forward<int>(original, cv, mu, abs_deadline);
}

// Starting an operation comes before its completion.
grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops,
                                      size_t nops, void* tag, void* reserved) {
  GAMMAD_ORIGINAL;
  __tsan_release(tag);
  return Forward<grpc_call_error>(original, call, ops, nops, tag, reserved);
}

// On Linux, callbacks are run by threads that call this.
grpc_event grpc_completion_queue_next(grpc_completion_queue* cq,
                                      gpr_timespec deadline, void* reserved) {
  GAMMAD_ORIGINAL;
  const auto event = Forward<grpc_event>(original, cq, deadline, reserved);
  if (event.type == GRPC_OP_COMPLETE) __tsan_acquire(event.tag);
  return event;
}

// After a cancellation, the library drops a call's last reference itself.
void grpc::internal::ServerCallbackCall::ScheduleOnDone(bool inline_ondone) {
  GAMMAD_ORIGINAL;
  __tsan_acquire(&callbacks_outstanding_);
  Forward<void>(original, this, inline_ondone);
}
