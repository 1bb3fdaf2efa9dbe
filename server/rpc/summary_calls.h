// The calls that return one small reply about many samples.

#ifndef GAMMAD_SERVER_RPC_SUMMARY_CALLS_H_
#define GAMMAD_SERVER_RPC_SUMMARY_CALLS_H_

#include "gammad/v1/sampler.pb.h"
#include "grpcpp/support/server_callback.h"
#include "server/rpc/gate.h"

namespace gammad {

grpc::ServerUnaryReactor* StartSummary(Gate& gate,
                                       grpc::CallbackServerContext* context,
                                       const v1::MomentsRequest& request,
                                       v1::MomentsResponse& response);

grpc::ServerUnaryReactor* StartSummary(Gate& gate,
                                       grpc::CallbackServerContext* context,
                                       const v1::HistogramRequest& request,
                                       v1::HistogramResponse& response);

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_SUMMARY_CALLS_H_
