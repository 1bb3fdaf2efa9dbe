// Writes a program's instructions, and knows what each name means at that
// point.
#ifndef GAMMAD_MODEL_BUILDER_H_
#define GAMMAD_MODEL_BUILDER_H_

#include <map>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "model/analysis.h"
#include "model/program.h"
#include "model/syntax.h"

namespace gammad::model {

// What holds on every path to a point of the text.
struct Paths {
  bool Has(uint32_t name) const {
    return !reached || (name < set.size() && set[name]);
  }
  void Add(uint32_t name);
  // Takes in other paths to the same point.
  void Join(const Paths& other);

  bool reached = true;
  std::vector<bool> set = {};  // By the names' numbers.
};

// What a name stands for. A number has one of the first two, and an array the
// third.
struct Meaning {
  uint32_t number;
  Register variable = kNoRegister;
  std::optional<double> constant = std::nullopt;
  std::optional<uint32_t> array = std::nullopt;
  bool is_data = false;
  Register counter = kNoRegister;  // Within a loop whose variable it is.
};

class Builder {
 public:
  Builder(Program& program, const Syntax& syntax);

  Program& program() { return program_; }
  const Notes& notes() const { return notes_; }
  Notes& notes() { return notes_; }
  Paths& paths() { return paths_; }
  uint32_t depth() const { return program_.blocks[block_].depth; }
  void SetLine(Spot at) { line_ = at.line; }

  // For a name that is about to be set.
  Meaning& Declare(absl::string_view name);
  // For one that is read. It must have been set.
  const Meaning& Find(const Expression& name);
  Source Read(const Expression& name);
  uint32_t ArrayNamed(const Expression& name);
  bool IsSetOnce(absl::string_view name) const;

  // A variable may be used across blocks. Any other register lasts until its
  // value has been used once, or its statement has ended.
  Register NewVariable();
  void EndStatement();

  void Add(Instruction instruction);
  // The same with a new register as its `out`.
  Source Make(Instruction instruction);
  // A number, if the inputs are and the operation does not fail.
  Source Compute(Op op, Source a, Source b = {}, Source c = {},
                 uint32_t subject = 0);
  void Assign(Register variable, Source value);
  // The value, in a register that no later instruction changes or uses up.
  Source Keep(Source value);

  // Adds an instruction that opens a block, or one that closes it, or kElse.
  void Open(Instruction instruction);
  void Close(Code code);
  void If(Source condition, absl::FunctionRef<void()> then);
  void IfElse(Source condition, absl::FunctionRef<void()> then,
              absl::FunctionRef<void()> otherwise);

 private:
  [[noreturn]] void RefuseUnknown(const Expression& name) const;
  void Release(Source value);

  Program& program_;
  const Syntax& syntax_;
  Notes notes_;
  Paths paths_;
  std::map<absl::string_view, Meaning> meanings_;
  std::vector<Register> free_;
  std::vector<Register> busy_;
  uint32_t block_ = 0;
  uint32_t line_ = 1;
};

// In compile.cc.
void CompileBody(Builder& builder, const Syntax& syntax);

// In expressions.cc.
Source CompileValue(Builder& builder, const Expression& expression);
Source CompileOperator(Builder& builder, absl::string_view word, Source a,
                       Source b);
// The place of an element in its array, which is checked. `indices` may leave
// the last dimension out.
Source CompilePlace(Builder& builder, uint32_t array, const Expression& element,
                    size_t indices);

}  // namespace gammad::model

#endif  // GAMMAD_MODEL_BUILDER_H_
