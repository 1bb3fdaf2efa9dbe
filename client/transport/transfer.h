// One call that brings batches, by any transport. Internal to the library.

#ifndef GAMMAD_CLIENT_TRANSPORT_TRANSFER_H_
#define GAMMAD_CLIENT_TRANSPORT_TRANSFER_H_

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "client/daemons/daemons.h"
#include "client/daemons/serving_gpus.h"
#include "gammad/client.h"

namespace gammad {

// What is left of a request.
struct PendingWork {
  v1::Spec ToMessage() const;

  // Fetches and checks the elements of every array, for `count` samples from
  // the one with this index on. room(operand) says where each goes.
  absl::Status FetchArrays(uint64_t offset, uint64_t count,
                           absl::FunctionRef<double*(size_t)> room) const;

  // The work with only those arrays that are sent an element for each sample.
  Work Travelling() const;
  // As FetchArrays, for those. Beside a broadcast they are not checked.
  absl::Status FetchTravelling(uint64_t offset, uint64_t count,
                               absl::FunctionRef<double*(size_t)> room) const;
  // `travelling` has the elements of those, from that index on.
  FirstSamples FirstOf(uint64_t offset, uint64_t count,
                       cpu::Arrays travelling = {}) const;

  Work work;
  std::array<Column, kMostOperands> arrays;  // Null for each scalar operand.
  uint64_t origin;  // The index of the request's element 0.
  std::vector<std::string> devices;
  SampleOptions options;
  RequestTag tag = {};
  // See broadcasts.h. Those arrays may be read in any order, on any thread.
  std::shared_ptr<const v1::Spec> broadcasts = nullptr;
  // If not null, a transfer may put a batch at its place in the result, which
  // starts here with the sample at `origin`.
  std::byte* result = nullptr;
  bool resumed = false;
};

class Transfer {
 public:
  virtual ~Transfer() = default;

  // As BatchReader's, but of any size, and nothing once the call has ended
  // well. After that, or an error, it may only be destroyed.
  virtual absl::StatusOr<std::optional<Batch>> Next() = 0;
};

// The most samples, up to `most`, that are whole batches where a batch is
// smaller.
inline uint64_t WholeBatches(uint64_t most, uint64_t batch) {
  return batch == 0 || batch > most ? most : most / batch * batch;
}

// Makes all of the pending samples in this process.
absl::Status FillHere(const PendingWork& pending, void* out,
                      const Progress& progress = {});

std::unique_ptr<Transfer> StartLocalTransfer(const PendingWork& pending);
std::unique_ptr<Transfer> StartSpreadTransfer(
    std::shared_ptr<const Daemons> daemons,
    std::shared_ptr<Cancellation> cancellation, ServingGpus& gpus,
    const PendingWork& pending);
std::unique_ptr<Transfer> StartGrpcTransfer(const Connection& connection,
                                            const PendingWork& pending);
absl::StatusOr<std::unique_ptr<Transfer>> StartRingTransfer(
    const Connection& connection, const PendingWork& pending);

// A streaming call, which is cancelled unless it has been read to its end.
template <typename Stream, typename Response>
class OpenCall {
 public:
  template <typename Start>
  OpenCall(const Connection& connection, const RequestTag& tag, Start start)
      : context_(connection.NewContext(tag)), stream_(start(context_.get())) {}

  ~OpenCall() {
    if (stream_ == nullptr) return;
    context_->TryCancel();
    while (Read().value_or(false)) {
    }
  }

  Stream* operator->() const { return stream_.get(); }

  // False once the call has ended well.
  absl::StatusOr<bool> Read() {
    return stream_->Read(&response_) ? true : Finish();
  }

  // The same, in one step less, where no message can be left.
  absl::StatusOr<bool> Finish() {
    GAMMAD_RETURN_IF_ERROR(FromGrpc(std::exchange(stream_, nullptr)->Finish()));
    return false;
  }

  const Response& response() const { return response_; }

 private:
  std::shared_ptr<grpc::ClientContext> context_;
  std::unique_ptr<Stream> stream_;
  Response response_;
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_TRANSPORT_TRANSFER_H_
