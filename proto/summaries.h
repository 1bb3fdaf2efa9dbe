// How each summary travels. A client writes the question and adds the reply. A
// daemon reads the question and writes the reply.
#ifndef GAMMAD_PROTO_SUMMARIES_H_
#define GAMMAD_PROTO_SUMMARIES_H_

#include <memory>

#include "engine/summaries/accumulators.h"
#include "gammad/v1/sampler.pb.h"

namespace gammad {

void WriteQuestion(const MomentsAccumulator& sum, v1::MomentsRequest& request);
absl::StatusOr<std::shared_ptr<MomentsAccumulator>> ReadQuestion(
    const v1::MomentsRequest& request, const Work& work);
void WriteReply(const MomentsAccumulator& sum, v1::MomentsResponse& reply);
absl::Status AddReply(const v1::MomentsResponse& reply, Range range,
                      MomentsAccumulator& sum);

void WriteQuestion(const HistogramAccumulator& sum,
                   v1::HistogramRequest& request);
absl::StatusOr<std::shared_ptr<HistogramAccumulator>> ReadQuestion(
    const v1::HistogramRequest& request, const Work& work);
void WriteReply(const HistogramAccumulator& sum, v1::HistogramResponse& reply);
absl::Status AddReply(const v1::HistogramResponse& reply, Range range,
                      HistogramAccumulator& sum);

void WriteQuestion(const TallyAccumulator& sum, v1::TallyRequest& request);
absl::StatusOr<std::shared_ptr<TallyAccumulator>> ReadQuestion(
    const v1::TallyRequest& request, const Work& work);
void WriteReply(const TallyAccumulator& sum, v1::TallyResponse& reply);
absl::Status AddReply(const v1::TallyResponse& reply, Range range,
                      TallyAccumulator& sum);

void WriteReply(const QuantilesResult& result, v1::QuantilesResponse& reply);

}  // namespace gammad

#endif  // GAMMAD_PROTO_SUMMARIES_H_
