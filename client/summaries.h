// Long summaries, in pieces that meet between blocks and take a fraction of a
// second each. They merge to the same bits as one call gives, so a summary
// shows progress, can be cancelled, spreads over daemons, and loses only a
// piece with one of them. Internal to the library.

#ifndef GAMMAD_CLIENT_SUMMARIES_H_
#define GAMMAD_CLIENT_SUMMARIES_H_

#include <memory>

#include "client/client.h"
#include "client/nodes.h"
#include "client/quantiles.h"

namespace gammad {

struct SummaryCall {
  Work work;
  std::shared_ptr<const Nodes> nodes;
  std::shared_ptr<Cancellation> cancellation;
  std::vector<std::string> devices;
  Progress progress;
};

// Each fills in a result that has its spec, and any edges or plan.
absl::Status Summarize(const SummaryCall& call, MomentsResult& result);
absl::Status Summarize(const SummaryCall& call, HistogramResult& result);
absl::Status Summarize(const SummaryCall& call, TallyResult& result);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_SUMMARIES_H_
