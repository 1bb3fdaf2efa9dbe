// Each kind of summary, as it grows. Whoever runs the work cuts it into slices
// and gives each to a queue, in any order and on any thread. The result has the
// same bits however that was done.
#ifndef GAMMAD_ENGINE_SUMMARIES_ACCUMULATORS_H_
#define GAMMAD_ENGINE_SUMMARIES_ACCUMULATORS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/device.h"
#include "kernels/summaries/subtrees.h"

namespace gammad {

// Thread-safe, but for the results, which are read when every slice is in. A
// slice that fails has added nothing.
class Accumulator {
 public:
  // For work that has a summary.
  explicit Accumulator(Work work)
      : work_(std::move(work)), job_(JobFor(work_)) {}
  virtual ~Accumulator() = default;

  const Work& work() const { return work_; }
  const std::set<std::string>& devices() const { return devices_; }

  // A power of two of samples that are as much work as these blocks of gamma's.
  // Slices meet at its multiples.
  uint64_t SliceSize(uint64_t blocks) const;

  // False while a slice there would only have to wait for an earlier one.
  virtual bool HasRoomFor(uint64_t /*offset*/) const { return true; }

  absl::Status Take(Range slice, Queue& queue, const std::string& device);

  // The same for the results that a model has left on the queue's device.
  absl::Status TakeResults(const KernelJob& job, Queue& queue,
                           const std::string& device);

  // For slices that were made elsewhere.
  void Credit(const std::string& device);

 protected:
  virtual absl::Status AddFrom(Queue& queue, const KernelJob& slice) = 0;
  virtual absl::Status AddValues(uint64_t offset,
                                 std::vector<double> values) = 0;

  // Not Abseil's, whose waits may not work in a forked child.
  mutable std::mutex mutex_;

 private:
  // A block of such samples is too much for one slice, or for a spot check. So
  // the device only makes them, and the host adds them up.
  bool IsCostly() const { return EffortOf(work_) > 128; }

  const Work work_;
  const KernelJob job_;
  std::set<std::string> devices_;
};

class MomentsAccumulator final : public Accumulator {
 public:
  using Accumulator::Accumulator;

  bool HasRoomFor(uint64_t offset) const override;

  // Of a slice that meets its neighbours between blocks.
  absl::Status Add(Range slice, MomentsState state);
  const MomentsState& state() const { return state_; }

 private:
  // A slice that splits a block waits as its values.
  struct Part {
    uint64_t count;
    MomentsState state;
    std::vector<double> values;
  };

  absl::Status AddFrom(Queue& queue, const KernelJob& slice) override;
  absl::Status AddValues(uint64_t offset, std::vector<double> values) override;
  absl::Status AddPart(uint64_t offset, Part part);
  bool IsBetweenLeaves(uint64_t offset) const;

  MomentsState state_;
  uint64_t next_ = work().offset;
  std::vector<double> unreduced_;  // The values that end at next_.
  std::map<uint64_t, Part> waiting_;
  size_t waiting_bytes_ = 0;
};

class HistogramAccumulator final : public Accumulator {
 public:
  HistogramAccumulator(Work work, std::shared_ptr<const Binning> binning)
      : Accumulator(std::move(work)),
        binning_(std::move(binning)),
        counts_(binning_->edge_count + 1) {}

  std::span<const double> edges() const {
    return {binning_->edges, binning_->edge_count};
  }

  // Both have a count below the edges, one for each bin, and one above.
  absl::Status Add(std::span<const uint64_t> counts);
  const std::vector<uint64_t>& counts() const { return counts_; }

 private:
  absl::Status AddFrom(Queue& queue, const KernelJob& slice) override;
  absl::Status AddValues(uint64_t offset, std::vector<double> values) override;

  const std::shared_ptr<const Binning> binning_;
  std::vector<uint64_t> counts_;
};

class TallyAccumulator final : public Accumulator {
 public:
  TallyAccumulator(Work work, SharedPlan plan)
      : Accumulator(std::move(work)), plan_(std::move(plan)), sum_(*plan_) {}

  const TallyPlan& plan() const { return *plan_; }

  absl::Status Add(const SlotTotals& totals);
  SlotTotals totals() const { return sum_.totals(); }

 private:
  absl::Status AddFrom(Queue& queue, const KernelJob& slice) override;
  absl::Status AddValues(uint64_t offset, std::vector<double> values) override;

  const SharedPlan plan_;
  TallySum sum_;
};

using AnyAccumulator =
    std::variant<MomentsAccumulator*, HistogramAccumulator*, TallyAccumulator*>;

// The moments' state of any range. A queue reduces one node of the tree at a
// time, so this cuts the range into the largest nodes that the queue takes.
absl::StatusOr<MomentsState> ReduceOn(Queue& queue, const KernelJob& job);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_SUMMARIES_ACCUMULATORS_H_
