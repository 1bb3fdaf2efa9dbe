// Order statistics of samples that are never stored. Each pass makes the
// samples again, and tallies the keys among which a wanted rank must lie, until
// a slot with that rank has one value.
#ifndef GAMMAD_ENGINE_SUMMARIES_ORDER_SEARCH_H_
#define GAMMAD_ENGINE_SUMMARIES_ORDER_SEARCH_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "kernels/summaries/tally.h"

namespace gammad {

// A slot that is not empty.
struct FilledSlot {
  // The key of all its values, if the totals show that they are the same.
  std::optional<uint64_t> OnlyKey() const;

  KeyWindow keys;
  SlotTotal total;
};

class OrderSearch {
 public:
  struct Wanted {
    uint64_t rank;  // From 1.
    // It is found once its slot has one value, or at most so many.
    uint64_t tolerance = 0;
    // A guess, which affects only the number of passes.
    KeyWindow keys = {0, ~uint64_t{0}, 0};
  };

  // Hears which entry of the wanted has been found. The slots begin with its
  // own, and hold every greater sample. `reached` samples are in it or below.
  using Found = absl::FunctionRef<void(
      size_t wanted, std::span<const FilledSlot>, uint64_t reached)>;

  OrderSearch(uint64_t count, std::span<const Wanted> wanted);

  bool done() const { return open_.empty(); }

  // These two take turns until it is done.
  absl::StatusOr<SharedPlan> Plan();
  absl::Status Take(const TallyPlan& plan, const SlotTotals& totals,
                    Found found);

 private:
  struct Search : Wanted {
    size_t place;
    bool is_sure = false;  // That the rank is among its keys.
    // The mean of those keys, rounded up. It is their only one if many values
    // tie, and it parts two values however close they are.
    std::optional<uint64_t> cut = std::nullopt;
  };

  uint64_t count_;
  std::vector<Search> open_;
  int passes_ = 0;
};

}  // namespace gammad

#endif  // GAMMAD_ENGINE_SUMMARIES_ORDER_SEARCH_H_
