// A model's text as a tree. Its names point into the text.
#ifndef GAMMAD_MODEL_SYNTAX_H_
#define GAMMAD_MODEL_SYNTAX_H_

#include <cstdint>
#include <map>
#include <vector>

#include "absl/strings/string_view.h"
#include "model/faults.h"

namespace gammad::model {

// Of blocks, brackets and operators together. It bounds every recursion.
constexpr int kDeepest = 100;

struct Expression {
  enum class Kind {
    kNumber,
    kName,
    kElement,     // name[operands...]
    kCall,        // name(operands...), each with a keyword or "" in `words`
    kUnary,       // `name` is the operator.
    kArithmetic,  // `words` stand between the operands, from left to right.
    kComparison,  // The same.
    kLogic,       // The same, and they are all `and` or all `or`.
    kChoice,      // operands[0] if operands[1] else operands[2]
  };

  Kind kind;
  Spot at;
  absl::string_view name = {};
  double number = 0;
  std::vector<Expression> operands = {};
  std::vector<absl::string_view> words = {};
  uint32_t draw = 0;  // For a call, how many draws begin before it in the text.
};

using Expressions = std::vector<Expression>;

struct Statement {
  enum class Kind { kAssign, kUpdate, kIf, kFor, kBreak, kContinue, kReturn };

  Kind kind;
  Spot at;
  // An assignment's value, a condition, the arguments of `range` or the
  // results.
  Expressions values = {};
  // What stands before each `=`, or the loop's variable.
  std::vector<Expressions> targets = {};
  absl::string_view update = {};  // The + of +=.
  std::vector<Statement> body = {};
  std::vector<Statement> otherwise = {};
};

using Block = std::vector<Statement>;

struct Syntax {
  Block body;
  Spot end;
  // How many statements set each name.
  std::map<absl::string_view, int> settings;
  std::vector<absl::string_view> names;  // Each use of one, but as a function.
};

Syntax Parse(absl::string_view text);

}  // namespace gammad::model

#endif  // GAMMAD_MODEL_SYNTAX_H_
