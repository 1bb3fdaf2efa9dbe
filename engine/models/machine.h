// Takes a column of scenarios through a program. The host follows the branches
// and loops, and a device does what differs between scenarios.
#ifndef GAMMAD_ENGINE_MODELS_MACHINE_H_
#define GAMMAD_ENGINE_MODELS_MACHINE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "engine/models/columns.h"

namespace gammad {

// Call Record, play the tape, and call Hear, until it is done. It needs the
// default floating-point mode.
class Machine {
 public:
  // Both must outlive it.
  Machine(const Work& work, const ColumnLayout& layout);

  // The results go to that place. A machine that `explains` has one scenario,
  // and knows all of its values.
  void Start(Range scenarios, uint32_t results, bool explains);

  // The next steps. They may be none.
  const Tape& Record();
  // `memory` is read only by one that explains.
  void Hear(const StepTotals& totals, const double* memory);

  bool done() const { return next_ == program_.code.size(); }
  // Of one that explains, if its scenario has failed.
  const std::string& failure() const { return failure_; }

 private:
  using Instruction = model::Instruction;

  // An if or a loop that has begun.
  struct Construct {
    const model::BlockPlan* block;
    bool was_whole;  // No lane waited when it began.
    bool is_loop = false;
    bool waited_for = false;  // Lanes wait for its else, or for its end.
    bool continued = false;   // Lanes wait for its next turn.
    bool left = false;        // Lanes have gone to wait outside it.
    bool thinned = true;      // They may be fewer than at the last count.
    uint32_t frames = 0;      // That it has packed.
    int64_t start = 0;
    int64_t turn = 0;
  };

  // In machine.cc: the order of things.
  void Take(const Instruction& one);
  void If(const Instruction& one);
  void Else(const Instruction& one);
  void For(const Instruction& one);
  void Turn();
  void EndTurn();
  void Enter();
  void Count(Value enters);
  void Unpack();
  void End();
  void Leave(uint32_t depth, double code);
  void SkipBlock();
  void Fail(const Instruction& one, absl::FunctionRef<std::string()> why);

  // In values.cc: what sets a value.
  bool Keeps(uint32_t home) const;
  uint32_t PlaceFor(const Instruction& one);
  void Set(const Instruction& one, Value value);
  void Compute(const Instruction& one);
  void Read(const Instruction& one);
  void Write(const model::ArrayPlan& array, Value index, Value value);
  void Zeros(const Instruction& one);
  void Result(const Instruction& one);
  void Call(const Instruction& one);
  void Draw(const Instruction& one, Work& draw);

  const Work& work_;
  const model::Program& program_;
  const ColumnLayout& layout_;
  Columns columns_;
  std::vector<Construct> open_;
  size_t next_ = 0;
  uint32_t zeroed_ = 0;  // Of the array that is being cleared.
  bool idle_ = false;    // Every lane waits.
  // While lanes are being counted: it is 0 in those that end their loop.
  std::optional<Value> counting_;
  int patience_ = 0;  // How many more instructions before a pause.

  bool explains_ = false;
  std::optional<model::Register> unknown_;
  std::string failure_;
};

}  // namespace gammad

#endif  // GAMMAD_ENGINE_MODELS_MACHINE_H_
