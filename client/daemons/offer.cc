// Sends a large model ahead of the calls that name it.
#include <algorithm>

#include "client/daemons/connection.h"
#include "proto/models.h"

namespace gammad {
namespace {

// Only asks whether the daemon has it, if there is a digest.
absl::Status Keep(const Connection& connection, const model::Program& program,
                  const std::string& digest) {
  constexpr size_t kPiece = 1 << 17;
  const auto context = connection.NewContext();
  const auto call = connection.stub().KeepModel(context.get());
  v1::KeepModelRequest request;
  request.mutable_model()->set_digest(digest);
  if (digest.empty()) WriteModel(program, false, *request.mutable_model());
  // After a write that fails, the status tells why.
  bool sending = call->Write(request) && digest.empty();
  for (const auto& [name, datum] : program.data) {
    for (size_t done = 0; sending && datum.values && done < datum.size();
         done += kPiece) {
      const double* const first = datum.values->data() + done;
      request.Clear();
      request.mutable_values()->Add(
          first, first + std::min(kPiece, datum.size() - done));
      sending = call->Write(request);
    }
  }
  v1::KeepModelResponse response;
  while (call->Read(&response)) program.digest.Set(response.digest());
  return FromGrpc(call->Finish());
}

}  // namespace

absl::Status Connection::Offer(const Work& work) const {
  if (!work.model || TravelsWhole(*work.model)) return absl::OkStatus();
  const absl::Status status =
      Keep(*this, *work.model, work.model->digest.Get());
  return absl::IsNotFound(status) ? Keep(*this, *work.model, "") : status;
}

}  // namespace gammad
