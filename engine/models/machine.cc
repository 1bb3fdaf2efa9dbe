#include "engine/models/machine.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_cat.h"

namespace gammad {
namespace {

using model::Code;

// What a lane waits for. The construct at a depth has two such codes.
constexpr double kReturned = 1;
double EndOf(size_t depth) { return 2.0 * static_cast<double>(depth); }
double TurnOf(size_t depth) { return EndOf(depth) + 1; }

// What the only return gives, if the work has one value for a scenario.
model::Register SoleReturned(const Work& work) {
  const std::vector<model::Instruction>& code = work.model->code;
  if (work.values() != 1 || code.back().code != Code::kReturn ||
      std::ranges::count(code, Code::kReturn, &model::Instruction::code) != 1)
    return model::kNoRegister;
  return std::ranges::find_if(code,
                              [&](const model::Instruction& one) {
                                return one.code == Code::kResult &&
                                       one.subject ==
                                           work.component.value_or(0);
                              })
      ->in[0]
      .from;
}

}  // namespace

Machine::Machine(const Work& work, const ColumnLayout& layout)
    : work_(work),
      program_(*work.model),
      layout_(layout),
      columns_(program_, layout, SoleReturned(work)) {}

void Machine::Start(Range scenarios, uint32_t results, bool explains) {
  columns_.Start(scenarios, results);
  open_.clear();
  next_ = 0;
  zeroed_ = 0;
  idle_ = false;
  counting_.reset();
  explains_ = explains;
}

const Tape& Machine::Record() {
  // A GPU is awaited about once in a millisecond.
  const uint64_t most = layout_.on_gpu
                            ? uint64_t{layout_.lanes} * 512
                            : std::min(layout_.lanes, kBlockSize) * 64;
  uint64_t cost = 0;
  for (patience_ = 4096;
       patience_ > 0 && cost < most && !done() && !counting_ && !unknown_;
       --patience_) {
    Take(program_.code[next_++]);
    cost += columns_.TakeCost();
  }
  return columns_.tape();
}

void Machine::Hear(const StepTotals& totals, const double* memory) {
  columns_.tape().clear();
  if (const auto r = std::exchange(unknown_, std::nullopt))
    columns_[*r] = {memory[columns_[*r].place]};
  const std::optional<Value> enters = std::exchange(counting_, std::nullopt);
  if (!enters) return;
  if (totals.counted == 0) return SkipBlock();
  if (columns_.lanes() > 8 && totals.counted <= columns_.lanes() / 2) {
    // Those that stay behind need no mark, since the frame lasts to the end.
    columns_.Pack(*enters, totals.counted, *open_.back().block);
    ++open_.back().frames;
  } else if (enters->varies() && totals.counted != columns_.lanes()) {
    columns_.ChangeWait(Op::kWaitUnless, *enters, EndOf(open_.size()));
  }
}

void Machine::Take(const Instruction& one) {
  switch (one.code) {
    case Code::kNothing:
      return;
    case Code::kCompute:
      return Compute(one);
    case Code::kRead:
      return Read(one);
    case Code::kCall:
      return Call(one);
    case Code::kWrite:
      return Write(program_.arrays[one.subject], columns_.Of(one.in[0]),
                   columns_.Of(one.in[1]));
    case Code::kZeros:
      return Zeros(one);
    case Code::kIf:
      return If(one);
    case Code::kElse:
      return Else(one);
    case Code::kEndIf:
      return End();
    case Code::kFor:
      return For(one);
    case Code::kEndFor:
      return EndTurn();
    case Code::kBreak:
      open_[one.subject - 1].waited_for = true;
      open_[one.subject - 1].thinned = true;
      return Leave(one.subject, EndOf(one.subject));
    case Code::kContinue:
      open_[one.subject - 1].continued = true;
      return Leave(one.subject, TurnOf(one.subject));
    case Code::kResult:
      return Result(one);
    case Code::kReturn:
      return Leave(0, kReturned);
  }
}

void Machine::If(const Instruction& one) {
  const Value condition = columns_.Of(one.in[0]);
  open_.push_back({&program_.blocks[one.subject], !columns_.wait().varies()});
  Construct& branch = open_.back();
  if (condition.varies()) {
    branch.waited_for = true;
    columns_.ChangeWait(Op::kWaitUnless, condition, EndOf(open_.size()));
    return Enter();
  }
  if (condition.number != 0) return;
  next_ = branch.block->close;
  if (const Instruction& close = program_.code[next_];
      close.code == Code::kElse) {
    branch.block = &program_.blocks[close.subject];
    ++next_;
  }
}

void Machine::Else(const Instruction& one) {
  Unpack();
  Construct& branch = open_.back();
  branch.block = &program_.blocks[one.subject];
  if (!branch.waited_for) {
    next_ = branch.block->close;
    return;
  }
  columns_.ChangeWait(Op::kSwap, {}, EndOf(open_.size()));
  idle_ = false;
  Enter();
}

void Machine::For(const Instruction& one) {
  open_.push_back(
      {&program_.blocks[one.subject], !columns_.wait().varies(), true});
  open_.back().start = static_cast<int64_t>(columns_.Of(one.in[1]).number);
  Turn();
}

void Machine::Turn() {
  Construct& loop = open_.back();
  const Instruction& head = program_.code[loop.block->open];
  const Value length = columns_.Of(head.in[0]);
  const Value turn = {static_cast<double>(loop.turn)};
  Value enters = {1};
  if (length.varies()) {
    enters = loop.turn == 0
                 ? length
                 : columns_.Step(Op::kLess, kValueColumn, turn, length);
    loop.waited_for = loop.thinned = true;
  } else if (turn.number >= length.number) {
    return End();
  }
  columns_[head.out] = {static_cast<double>(loop.start + loop.turn)};
  next_ = loop.block->open + 1;
  // A GPU takes a turn for nothing sooner than it is asked.
  if (!layout_.on_gpu || loop.turn < 2 || loop.turn % 4 == 0) {
    if (std::exchange(loop.thinned, false)) Count(enters);
  } else if (enters.varies()) {
    columns_.ChangeWait(Op::kWaitUnless, enters, EndOf(open_.size()));
  }
}

void Machine::EndTurn() {
  Construct& loop = open_.back();
  if (std::exchange(loop.continued, false)) {
    columns_.ChangeWait(Op::kWake, {}, TurnOf(open_.size()));
    idle_ = false;
  }
  ++loop.turn;
  idle_ ? End() : Turn();
}

// Asks how many lanes run a branch, if the answer is worth the wait.
void Machine::Enter() {
  const model::BlockPlan& block = *open_.back().block;
  if (layout_.on_gpu ? block.has_loop : block.is_costly) Count({1});
}

void Machine::Count(Value enters) {
  if (!enters.varies() && !columns_.wait().varies()) return;
  columns_.Step(Op::kCount, kAddressColumn, enters);
  counting_ = enters;
}

void Machine::Unpack() {
  for (Construct& last = open_.back(); last.frames != 0; --last.frames)
    columns_.Unpack(last.left);
}

void Machine::End() {
  Unpack();
  const Construct last = open_.back();
  if (last.was_whole && !last.left) {
    columns_.wait() = {};
  } else if (last.waited_for) {
    columns_.ChangeWait(Op::kWake, {}, EndOf(open_.size()));
  }
  idle_ = idle_ && !last.waited_for;
  open_.pop_back();
  next_ = last.block->close + 1;
  if (idle_) SkipBlock();
}

// The lanes on the path go to wait for the construct at that depth.
void Machine::Leave(uint32_t depth, double code) {
  for (size_t i = depth; i < open_.size(); ++i)
    open_[i].left = open_[i].thinned = true;
  if (!open_.empty()) columns_.ChangeWait(Op::kWaitUnless, {}, code);
  SkipBlock();
}

void Machine::SkipBlock() {
  idle_ = true;
  next_ = (open_.empty() ? program_.blocks[0] : *open_.back().block).close;
}

// For what is wrong in every lane. There may be none on the path.
void Machine::Fail(const Instruction& one,
                   absl::FunctionRef<std::string()> why) {
  if (explains_) {
    failure_ =
        absl::StrCat("line ", one.line, " of the model, first in scenario ",
                     work_.offset, ": ", why());
  } else {
    columns_.Step(Op::kCheck, kValueColumn,
                  {std::numeric_limits<double>::quiet_NaN()});
  }
  Leave(0, kReturned);
}

}  // namespace gammad
