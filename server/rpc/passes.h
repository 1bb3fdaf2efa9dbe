// The passes over the samples that a request for a summary takes.
#ifndef GAMMAD_SERVER_RPC_PASSES_H_
#define GAMMAD_SERVER_RPC_PASSES_H_

#include <algorithm>
#include <memory>
#include <optional>

#include "common/status_macros.h"
#include "engine/summaries/quantiles.h"
#include "proto/summaries.h"

namespace gammad {

// Covers a histogram's edges and counts, or the moments that wait to be merged.
template <typename Request>
uint64_t StateBytes(const Request&) {
  return 512 << 10;
}

// A tally's slots are held as a sum and as a reply.
inline uint64_t TallyBytes(uint64_t windows) {
  return sizeof(TallyPlan) +
         2 * sizeof(SlotTotal) *
             (kMostSlots - kFineSlots +
              std::min<uint64_t>(windows * kWindowSlots, kFineSlots));
}
inline uint64_t StateBytes(const v1::TallyRequest& request) {
  return TallyBytes(request.firsts_size());
}
inline uint64_t StateBytes(const v1::QuantilesRequest&) {
  return TallyBytes(kMostWindows);
}

template <typename Request>
class Passes {
 public:
  absl::Status Read(const Request& request, const Work& work) {
    GAMMAD_ASSIGN_OR_RETURN(sum_, ReadQuestion(request, work));
    return absl::OkStatus();
  }

  // Null after the last.
  absl::StatusOr<std::shared_ptr<Accumulator>> Next() {
    return std::shared_ptr<Accumulator>(std::exchange(begun_, true) ? nullptr
                                                                    : sum_);
  }

  const std::set<std::string>& devices() const { return sum_->devices(); }

  template <typename Response>
  void Write(Response& reply) const {
    WriteReply(*sum_, reply);
  }

 private:
  typename decltype(ReadQuestion(Request(), Work()))::value_type sum_;
  bool begun_ = false;
};

template <>
class Passes<v1::QuantilesRequest> {
 public:
  absl::Status Read(const v1::QuantilesRequest& request, const Work& work) {
    const auto& given = request.probabilities();
    GAMMAD_ASSIGN_OR_RETURN(
        search_, QuantileSearch::Start(work, {given.begin(), given.end()}));
    return absl::OkStatus();
  }

  absl::StatusOr<std::shared_ptr<Accumulator>> Next() {
    return search_->Next();
  }

  const std::set<std::string>& devices() const {
    return search_->result().devices;
  }

  void Write(v1::QuantilesResponse& reply) const {
    WriteReply(search_->result(), reply);
  }

 private:
  std::optional<QuantileSearch> search_;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_PASSES_H_
