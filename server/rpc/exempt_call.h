#ifndef GAMMAD_SERVER_RPC_EXEMPT_CALL_H_
#define GAMMAD_SERVER_RPC_EXEMPT_CALL_H_

#include "common/status_macros.h"
#include "grpcpp/support/server_callback.h"
#include "server/rpc/call.h"
#include "server/rpc/wire.h"

namespace gammad {

// A call that is answered at once, by answer(caller, request, response). No cap
// applies, so an operator can look at a daemon that is full.
template <typename Request, typename Response, typename Answer>
grpc::ServerUnaryReactor* AnswerExemptCall(CallRegistry& registry,
                                           grpc::CallbackServerContext* context,
                                           const char* method,
                                           grpc::ByteBuffer bytes,
                                           grpc::ByteBuffer& reply,
                                           Answer answer) {
  Call call(registry, context, method);
  const absl::Status status = [&]() -> absl::Status {
    GAMMAD_RETURN_IF_ERROR(call.Authenticate());
    GAMMAD_ASSIGN_OR_RETURN(const Request request, Decode<Request>(bytes));
    Response response;
    GAMMAD_RETURN_IF_ERROR(answer(call.caller(), request, response));
    reply = Encode(response);
    return absl::OkStatus();
  }();
  call.Conclude(status);
  grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
  reactor->Finish(ToGrpc(status));
  return reactor;
}

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_EXEMPT_CALL_H_
