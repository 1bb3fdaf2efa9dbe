// The values of a column of scenarios, and the steps that change them.
#ifndef GAMMAD_ENGINE_MODELS_COLUMNS_H_
#define GAMMAD_ENGINE_MODELS_COLUMNS_H_

#include <cstdint>
#include <vector>

#include "engine/models/layout.h"
#include "kernels/columns/tape.h"

namespace gammad {

// A column, or one number for every lane. Such numbers stay on the host, so
// that a draw takes its scalar path.
struct Value {
  bool varies() const { return place != kNoPlace; }

  double number = 0;
  uint32_t place = kNoPlace;
  bool is_length = false;  // Every lane is known to hold a loop's valid length.
};

inline Value NumberOf(uint64_t whole) { return {static_cast<double>(whole)}; }

// It only writes a tape. When few scenarios are on the path, they can be packed
// into the first lanes of a new *frame*, and later be put back.
class Columns {
 public:
  // The column of the register `returned`, if any, is that of the results.
  Columns(const model::Program& program, const ColumnLayout& layout,
          model::Register returned)
      : layout_(layout),
        returned_(returned),
        values_(program.registers + kSpareColumns) {
    tape_.tables = program.tables;
  }

  void Start(Range scenarios, uint32_t results);

  Tape& tape() { return tape_; }
  // What has been added since the last call, where a step of one lane is 1.
  uint64_t TakeCost() { return std::exchange(cost_, 0); }

  uint32_t results() const { return results_; }
  uint32_t lanes() const { return frames_.back().lanes; }
  bool is_packed() const { return frames_.size() > 1; }
  model::Register RegisterOf(Spare spare, uint32_t k = 0) const {
    return values_.size() - kSpareColumns + spare + k;
  }
  uint32_t PlaceOf(model::Register r) const {
    return PlaceIn(frames_.back(), r);
  }

  Value& operator[](model::Register r) { return values_[r]; }
  Value Of(const model::Source& source) const {
    return source.is_number() ? Value{source.number} : values_[source.from];
  }
  Value& wait() { return values_[RegisterOf(kWaitColumn)]; }

  // Adds a step, and returns the column that it writes.
  Value Step(Op op, uint32_t out, Value a = {}, Value b = {}, Value c = {});
  Value Step(Op op, Spare out, Value a = {}, Value b = {}, Value c = {}) {
    return Step(op, PlaceOf(RegisterOf(out)), a, b, c);
  }
  // For kWaitUnless, kWake and kSwap.
  void ChangeWait(Op op, Value a, double code);
  // Of this frame's scenarios. The job's own range does not matter.
  void Fill(ColumnFill fill);
  // Places that belong to no lane.
  void Clear(uint32_t place, uint32_t count);

  // Each lane's scenario, counted from the column's first.
  Value Scenarios();

  // Takes the lanes that the last step, a kCount of `enters` into the address
  // column, has counted. They are at most half of all.
  void Pack(Value enters, uint32_t count, const model::BlockPlan& block);
  // With `waits`, some of them have left the block for good.
  void Unpack(bool waits);

 private:
  struct Frame {
    uint32_t base;  // Within each column.
    uint32_t lanes;
    Value scenarios = {};
    Value indices = {};
    // What was there before it.
    const model::BlockPlan* block = nullptr;
    std::vector<Value> uses = {};
    Value wait = {};
  };

  uint32_t PlaceIn(const Frame& frame, model::Register r) const {
    if (r == returned_ && frame.base == 0) return results_;
    return layout_.columns + r * layout_.stride + frame.base;
  }
  void Add(Op op, uint32_t out, uint32_t lanes,
           const std::array<Value, kStepInputs>& in);

  const ColumnLayout& layout_;
  const model::Register returned_;
  std::vector<Value> values_;
  std::vector<Frame> frames_;
  uint64_t first_ = 0;
  uint32_t results_ = 0;
  Tape tape_;
  uint64_t cost_ = 0;
};

}  // namespace gammad

#endif  // GAMMAD_ENGINE_MODELS_COLUMNS_H_
