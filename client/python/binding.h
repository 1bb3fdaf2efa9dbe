// What the parts of gammad._core share: Python's errors, its lock and its
// signals.
#ifndef GAMMAD_CLIENT_PYTHON_BINDING_H_
#define GAMMAD_CLIENT_PYTHON_BINDING_H_

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <chrono>
#include <future>
#include <stdexcept>

#include "common/stopwatch.h"
#include "gammad/device_queue.h"
#include "gammad/sampler.h"

namespace gammad::python {

namespace nb = nanobind;

struct ServiceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct DataLossError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] inline void RaiseFailure(const absl::Status& status) {
  // A signal's handler has raised, and so cancelled the call.
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  const std::string message(status.message());
  if (absl::IsInvalidArgument(status)) throw std::invalid_argument(message);
  if (absl::IsDataLoss(status)) throw DataLossError(message);
  throw ServiceError(message);
}

inline void Raise(const absl::Status& status) {
  if (!status.ok()) [[unlikely]]
    RaiseFailure(status);
}

template <typename T>
T Unwrap(absl::StatusOr<T> result) {
  Raise(result.status());
  return *std::move(result);
}

// Takes what a function of Python's own C interface has returned.
inline nb::object Owned(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

// Tells a Python callable, or None, what share of a long call is done.
class Reporter {
 public:
  Reporter() = default;
  Reporter(nb::handle callable, uint64_t total)
      : callable_(callable), total_(total) {}

  // From any thread. False once a report has raised.
  bool Note(uint64_t done) {
    done_ = done;
    return !raised_;
  }

  // With Python's lock. False if the callable or a signal's handler has raised.
  bool Report() const {
    const double share =
        static_cast<double>(done_) / static_cast<double>(total_);
    raised_ = PyErr_CheckSignals() != 0 ||
              (callable_.is_valid() && !callable_.is_none() &&
               !nb::steal(PyObject_CallFunction(callable_.ptr(), "d", share))
                    .is_valid());
    return !raised_;
  }

 private:
  nb::handle callable_;
  uint64_t total_ = 1;
  std::atomic<uint64_t> done_ = 0;
  mutable std::atomic<bool> raised_ = false;
};

// Lets other threads run Python while it lives.
class ReleasedLock {
 public:
  ~ReleasedLock() { Acquire(); }

  // For work on this thread, which Ctrl-C then ends.
  Progress UntilSignal(Reporter& reporter) {
    return [this, &reporter](uint64_t done) {
      if (unchecked_.Elapsed() < absl::Milliseconds(50)) return true;
      Acquire();
      reporter.Note(done);
      const bool raised = !reporter.Report();
      state_ = PyEval_SaveThread();
      unchecked_ = {};
      return !raised;
    };
  }

 private:
  // At its exit, Python ends a daemon thread that asks for the lock by
  // unwinding it, which nanobind's own guard turns into an abort.
  void Acquire() const {
    try {
      PyEval_RestoreThread(state_);
    } catch (const abi::__forced_unwind&) {
      while (true) pause();
    }
  }

  PyThreadState* state_ = PyEval_SaveThread();
  Stopwatch unchecked_;
};

template <typename Function>
auto Unlocked(Function function) {
  const ReleasedLock released;
  return function();
}

// Calls function(progress), for work that this thread does itself.
template <typename Function>
auto UntilSignal(Function function, Reporter reporter = {}) {
  ReleasedLock released;
  return function(released.UntilSignal(reporter));
}

// For a call that waits. Only Python's own thread can see a signal, so another
// one does the waiting.
template <typename Function>
auto Interruptibly(Cancellation& cancellation, Function function,
                   const Reporter& reporter = {}) {
  auto result = std::async(std::launch::async, function);
  while (Unlocked([&] {
           return result.wait_for(std::chrono::milliseconds(50));
         }) != std::future_status::ready) {
    if (reporter.Report()) continue;
    cancellation.Cancel();
    Unlocked([&] { result.wait(); });
    throw nb::python_error();
  }
  return Unwrap(result.get());
}

// Calls function(a copy of the client, whose calls Ctrl-C ends).
template <typename Function>
auto Call(const Client& client, Function function,
          const Reporter& reporter = {}) {
  const auto cancellation = std::make_shared<Cancellation>();
  return Interruptibly(
      *cancellation, [&] { return function(client.With(cancellation)); },
      reporter);
}

// Its kind, its handle and its number.
using QueueTuple = std::tuple<int, uintptr_t, int>;

// These two need Python's lock.
inline const SyclBridge* BridgeOfThePackage() {
  const nb::object found =
      nb::module_::import_("gammad.sycl").attr("_bridge")();
  if (nb::isinstance<nb::str>(found))
    throw ServiceError(nb::cast<std::string>(found));
  return std::bit_cast<const SyclBridge*>(nb::cast<uintptr_t>(found));
}

inline DeviceQueue QueueOf(const QueueTuple& tuple) {
  const auto [kind, handle, number] = tuple;
  DeviceQueue queue = {.kind = static_cast<DeviceQueue::Kind>(kind),
                       .handle = std::bit_cast<void*>(handle),
                       .number = number};
  if (queue.kind == DeviceQueue::Kind::kSycl) {
    static std::atomic<const SyclBridge*> bridge = nullptr;
    if (bridge == nullptr) bridge = BridgeOfThePackage();
    queue.bridge = bridge;
  }
  return queue;
}

void DefineArguments(nb::module_& module);
void DefineAudit(nb::module_& module);
void DefineBitGenerator(nb::module_& module);
void DefineClient(nb::module_& module);
void DefineDraw(nb::module_& module);
void DefineLaunch(nb::module_& module);
void DefineLink(nb::module_& module);
void DefineModel(nb::module_& module);
void DefineNative(nb::module_& module);
void DefinePullback(nb::module_& module);
void DefineRequest(nb::module_& module);
void DefineRng(nb::module_& module);
void DefineSummaries(nb::module_& module);
void DefineWorkers(nb::module_& module);
void DefineXla(nb::module_& module);

}  // namespace gammad::python

#endif  // GAMMAD_CLIENT_PYTHON_BINDING_H_
