#ifndef GAMMAD_SERVER_RPC_STREAMING_REACTOR_H_
#define GAMMAD_SERVER_RPC_STREAMING_REACTOR_H_

#include <deque>
#include <functional>
#include <memory>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/server_callback.h"
#include "proto/convert.h"
#include "server/pool/fill_task.h"
#include "server/rpc/call.h"
#include "server/rpc/wire.h"

namespace gammad {

using RawWriteReactor = grpc::ServerWriteReactor<grpc::ByteBuffer>;
using RawBidiReactor =
    grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

// Makes the next of one or more messages, and says whether another follows.
using Messages = std::function<bool(grpc::ByteBuffer&)>;

// A streaming call that runs a task and sends what it yields. It keeps gRPC's
// rules: one write at a time, and one Finish, never during a write. It owns
// itself until gRPC is done with it, and its task owns it until that ends.
template <typename Base>
class StreamingReactor
    : public Base,
      public std::enable_shared_from_this<StreamingReactor<Base>> {
 public:
  StreamingReactor(CallRegistry& registry, grpc::CallbackServerContext* context,
                   const char* method)
      : call_(registry, context, method) {}

  // Admits the call, unless it is `exempt`, and then goes on with `begin`.
  template <typename Begin>
  Base* Start(Begin begin, bool exempt = false) {
    self_ = this->shared_from_this();
    const absl::Status admitted = exempt ? absl::OkStatus() : call_.Admit();
    AbortIfError(admitted.ok() ? begin() : admitted);
    call_.StopWith([weak = this->weak_from_this()](const absl::Status& why) {
      if (const auto self = weak.lock()) self->AbortIfError(why);
    });
    return this;
  }

  void OnWriteDone(bool ok) final {
    if (!ok) OnCancel();
    message_.Clear();
    if (ok && more_) return Write(false);
    sending_ = nullptr;
    if (ok) OnSent();
    {
      const absl::MutexLock lock(&mutex_);
      writing_ = false;
    }
    Advance();
  }

  void OnCancel() final { AbortIfError(call_.WhyCancelled()); }

  void OnDone() final {
    call_.Close();
    message_.Clear();
    sending_ = nullptr;
    self_.reset();
  }

 protected:
  Call& call() { return call_; }

  // All the messages of one Send have been written.
  virtual void OnSent() {}

  // Whether the call can do nothing until its client writes, and may be dropped
  // for it. Runs under the reactor's lock.
  virtual bool Starved() const { return false; }

  // With `last`, they wait for the end, and its status travels with them.
  void Send(Messages messages, bool last = false) {
    {
      const absl::MutexLock lock(&mutex_);
      if (status_.ok()) outbox_.push_back(std::move(messages));
      await_end_ = last;
    }
    Advance();
  }

  // Finishes once the outbox has been sent or, after an error, dropped.
  void End(absl::Status status) {
    {
      // Letting go of a chunk calls the scheduler, so not under the lock.
      std::deque<Messages> unsent;
      const absl::MutexLock lock(&mutex_);
      if (finished_) return;
      ended_ = true;
      status_.Update(std::move(status));
      if (!status_.ok()) {
        unsent.swap(outbox_);
        call_.Conclude(status_);
      }
    }
    Advance();
  }

  void AbortIfError(const absl::Status& status) {
    if (status.ok()) return;
    const auto keep = this->shared_from_this();
    End(status);
    CancelTaskIfFailed();
  }

  void Run(const std::shared_ptr<Task>& task, Range range,
           Selection selection) {
    {
      const absl::MutexLock lock(&mutex_);
      task_ = task;
    }
    call_.Submit(task, range, std::move(selection));
    CancelTaskIfFailed();
  }

  // A task whose end is the call's.
  std::shared_ptr<FillTask> NewFillTask(FillPlan plan,
                                        std::function<void(Chunk)> on_chunk) {
    const size_t size = SampleBytes(plan.work);
    return std::make_shared<FillTask>(
        call_.pool(), std::move(plan),
        [this, size, on_chunk = std::move(on_chunk)](Chunk chunk) {
          call_.tenant().bytes += chunk.range.count * size;
          on_chunk(std::move(chunk));
        },
        [self = this->shared_from_this()](absl::Status status) {
          self->End(std::move(status));
        });
  }

  // Writes or finishes, if either is due, and sets the stall timeout.
  void Advance() {
    absl::ReleasableMutexLock lock(&mutex_);
    if (writing_ || finished_) return;
    if (!outbox_.empty() && (ended_ || !await_end_)) {
      writing_ = true;
      sending_ = std::move(outbox_.front());
      outbox_.pop_front();
      const bool last = ended_ && outbox_.empty();
      lock.Release();
      Write(last);
    } else if (ended_) {
      finished_ = true;
      call_.Conclude(status_);
      const grpc::Status status = ToGrpc(status_);
      lock.Release();
      this->Finish(status);
    } else {
      call_.SetWaitingForClient(Starved());
    }
  }

 private:
  void Write(bool last) {
    more_ = sending_(message_);
    call_.SetWaitingForClient(true);
    if (more_ || !last) return this->StartWrite(&message_);
    {
      const absl::MutexLock lock(&mutex_);
      finished_ = true;
      call_.Conclude(status_);
    }
    this->StartWriteAndFinish(&message_, {}, grpc::Status::OK);
  }

  void CancelTaskIfFailed() {
    absl::ReleasableMutexLock lock(&mutex_);
    if (status_.ok()) return;
    const absl::Status status = status_;
    const std::shared_ptr<Task> task = task_.lock();
    lock.Release();
    if (task) call_.pool().scheduler().Cancel(task.get(), status);
  }

  Call call_;
  std::shared_ptr<StreamingReactor> self_;

  // Belong to whoever set writing_.
  Messages sending_;
  grpc::ByteBuffer message_;
  bool more_ = false;

  absl::Mutex mutex_;
  std::weak_ptr<Task> task_ ABSL_GUARDED_BY(mutex_);
  std::deque<Messages> outbox_ ABSL_GUARDED_BY(mutex_);
  absl::Status status_ ABSL_GUARDED_BY(mutex_);
  bool writing_ ABSL_GUARDED_BY(mutex_) = false;
  bool await_end_ ABSL_GUARDED_BY(mutex_) = false;
  bool ended_ ABSL_GUARDED_BY(mutex_) = false;
  bool finished_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_STREAMING_REACTOR_H_
