// A model's statements.
// NOLINTBEGIN(misc-no-recursion): kDeepest bounds it.
#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_join.h"
#include "common/text.h"
#include "model/builder.h"

namespace gammad::model {
namespace {

bool HasLoop(const Block& block) {
  return std::ranges::any_of(block, [](const Statement& one) {
    return one.kind == Statement::Kind::kFor || HasLoop(one.body) ||
           HasLoop(one.otherwise);
  });
}

class StatementCompiler {
 public:
  explicit StatementCompiler(Builder& builder)
      : builder_(builder), program_(builder.program()) {}

  void Compile(const Block& block) {
    for (const Statement& statement : block) {
      builder_.SetLine(statement.at);
      Compile(statement);
      builder_.EndStatement();
    }
  }

 private:
  using Kind = Statement::Kind;

  struct Loop {
    uint32_t depth;
    Source weight;            // Its length, times those of the loops around it.
    Paths leaving = {false};  // From a break or a continue.
  };

  void Compile(const Statement& statement) {
    switch (statement.kind) {
      case Kind::kAssign:
        return Assign(statement);
      case Kind::kUpdate:
        return Update(statement);
      case Kind::kIf:
        return If(statement);
      case Kind::kFor:
        return For(statement);
      case Kind::kReturn:
        return Return(statement);
      default:
        return Leave(statement);
    }
  }

  Source Value(const Expression& expression) {
    return CompileValue(builder_, expression);
  }

  void Assign(const Statement& statement) {
    const Expressions& values = statement.values;
    const bool alone = statement.targets.size() == 1 && values.size() == 1;
    for (const Expressions& targets : statement.targets) {
      if (targets.size() != values.size())
        Refuse(statement.at, "the two sides of = have ", targets.size(),
               " and ", values.size(), " values");
    }
    const Expression& first = statement.targets[0][0];
    if (alone && values[0].kind == Expression::Kind::kCall &&
        values[0].name == "zeros" && first.kind == Expression::Kind::kName)
      return Zeros(first, values[0]);
    std::vector<Source> made;
    for (const Expression& value : values)
      made.push_back(alone ? Value(value) : builder_.Keep(Value(value)));
    for (const Expressions& targets : statement.targets) {
      for (size_t i = 0; i < made.size(); ++i) Set(targets[i], made[i]);
    }
  }

  void Update(const Statement& statement) {
    if (statement.targets[0].size() != 1 || statement.values.size() != 1)
      Refuse(statement.at, statement.update, "= takes one value on each side");
    const Expression& target = statement.targets[0][0];
    const auto updated = [&](Source old) {
      const Source change = Value(statement.values[0]);
      builder_.SetLine(statement.at);
      return CompileOperator(builder_, statement.update, old, change);
    };
    if (target.kind == Expression::Kind::kName)
      return Set(target, updated(builder_.Read(target)));
    const uint32_t array = OwnArray(target);
    const Source place =
        builder_.Keep(CompilePlace(builder_, array, target, 1));
    const Source value = updated(builder_.Make({Code::kRead, {place}, array}));
    builder_.Add({Code::kWrite, {place, value}, array});
  }

  uint32_t OwnArray(const Expression& element) {
    const uint32_t array = builder_.ArrayNamed(element);
    if (!program_.arrays[array].is_own())
      Refuse(
          element.at, element.name,
          " is data, which every scenario shares; copy it into an array from "
          "zeros to change it");
    return array;
  }

  // Of a name that is to be set to a number.
  Meaning& Settable(const Expression& name) {
    Meaning& meaning = builder_.Declare(name.name);
    if (meaning.array)
      Refuse(name.at, name.name, " is an array, so it cannot be a number too");
    if (meaning.counter != kNoRegister)
      Refuse(name.at, name.name,
             " is a loop's variable, which only that loop sets");
    builder_.paths().Add(meaning.number);
    return meaning;
  }

  void Set(const Expression& target, Source value) {
    if (target.kind == Expression::Kind::kElement) {
      const uint32_t array = OwnArray(target);
      const Source place = CompilePlace(builder_, array, target, 1);
      return builder_.Add({Code::kWrite, {place, value}, array});
    }
    Meaning& meaning = Settable(target);
    if (value.is_number() && builder_.IsSetOnce(target.name)) {
      meaning.constant = value.number;
      return;
    }
    if (meaning.variable == kNoRegister)
      meaning.variable = builder_.NewVariable();
    builder_.Assign(meaning.variable, value);
  }

  void Zeros(const Expression& name, const Expression& call) {
    if (call.operands.size() != 1 || !call.words[0].empty())
      Refuse(call.at, "zeros takes one size");
    const Source size = Value(call.operands[0]);
    if (!size.is_number())
      Refuse(call.operands[0].at,
             "the size of zeros must follow from the data alone, by arithmetic "
             "and names that are set once");
    if (size.number < 0 || std::floor(size.number) != size.number)
      Refuse(call.operands[0].at, "the size of zeros is ",
             Shortest(size.number), "; it must be whole and at least 0");
    Meaning& meaning = builder_.Declare(name.name);
    if (meaning.is_data || meaning.variable != kNoRegister ||
        meaning.counter != kNoRegister ||
        (meaning.array &&
         program_.arrays[*meaning.array].dimensions[0] != size.number))
      Refuse(name.at, name.name,
             " is already data, a number, or of another size");
    if (!meaning.array) {
      if (size.number > kMostOwnValues - program_.own_values)
        Refuse(call.at, "a scenario's own arrays have more than the limit of ",
               Grouped(kMostOwnValues), " values");
      const auto values = static_cast<uint32_t>(size.number);
      meaning.array = program_.arrays.size();
      program_.arrays.push_back(
          {std::string(name.name), nullptr, {values}, program_.own_values});
      program_.own_values += values;
    }
    builder_.paths().Add(meaning.number);
    builder_.Add({.code = Code::kZeros, .subject = *meaning.array});
  }

  void If(const Statement& statement) {
    Paths other = builder_.paths();
    builder_.If(Value(statement.values[0]), [&] {
      Compile(statement.body);
      if (statement.otherwise.empty()) return;
      builder_.Close(Code::kElse);
      std::swap(other, builder_.paths());
      Compile(statement.otherwise);
    });
    builder_.paths().Join(other);
  }

  Source Length(const Expression& bound, Source start) {
    Source stop = Value(bound);
    if (stop.is_number() || bound.kind != Expression::Kind::kCall)
      return builder_.Keep(builder_.Compute(Op::kLength, stop, start));
    // A draw is made in place, where it often needs no further step.
    stop = builder_.Keep(stop);
    builder_.Assign(stop.from, builder_.Compute(Op::kLength, stop, start));
    return stop;
  }

  void For(const Statement& statement) {
    const Expressions& bounds = statement.values;
    Source start;
    if (bounds.size() == 2)
      start = builder_.Keep(builder_.Compute(Op::kStart, Value(bounds[0])));
    const Source length = Length(bounds.back(), start);
    Loop loop = {builder_.depth() + 1, length};
    if (!loops_.empty()) {
      loop.weight = builder_.Compute(Op::kWeigh, length, loops_.back().weight);
      if (HasLoop(statement.body)) loop.weight = builder_.Keep(loop.weight);
    }
    if (!length.is_number() || length.number == 0)
      loop.leaving = builder_.paths();

    const Expression& name = statement.targets[0][0];
    Meaning& meaning = Settable(name);
    const Register counter = builder_.NewVariable();
    builder_.notes().starts.emplace_back(program_.code.size(), bounds[0].at);
    builder_.Open({.code = Code::kFor, .in = {length, start}, .out = counter});
    // This is left out unless something reads it after the loop.
    Set(name, {0, counter});
    meaning.counter = counter;
    loops_.push_back(std::move(loop));
    Compile(statement.body);
    builder_.Close(Code::kEndFor);
    meaning.counter = kNoRegister;
    builder_.paths().Join(loops_.back().leaving);
    loops_.pop_back();
  }

  void Leave(const Statement& statement) {
    const bool breaks = statement.kind == Kind::kBreak;
    if (loops_.empty())
      Refuse(statement.at, breaks ? "break" : "continue",
             " is outside any loop");
    builder_.Add({.code = breaks ? Code::kBreak : Code::kContinue,
                  .subject = loops_.back().depth});
    loops_.back().leaving.Join(builder_.paths());
    builder_.paths().reached = false;
  }

  void Return(const Statement& statement) {
    const Expressions& values = statement.values;
    if (values.size() > kMostResults)
      Refuse(statement.at, "the limit is ", kMostResults, " results");
    std::vector<std::string> names;
    for (const Expression& value : values) {
      const bool named = value.kind == Expression::Kind::kName;
      if (values.size() > 1 &&
          (!named || std::ranges::count(names, value.name) != 0))
        Refuse(value.at,
               "each of several results must be a variable of its "
               "own, whose name it then has");
      const auto number = static_cast<uint32_t>(names.size());
      builder_.Add({Code::kResult, {Value(value)}, number});
      names.emplace_back(named ? value.name : "");
    }
    std::vector<std::string>& results = program_.results;
    if (!results.empty() && results != names) {
      if (results.size() != 1 || names.size() != 1)
        Refuse(statement.at,
               "every return must have the same results, and an "
               "earlier one has ",
               results.size() == 1 ? "one" : absl::StrJoin(results, ", "));
      names = {""};
    }
    results = std::move(names);
    builder_.Add({Code::kReturn});
    builder_.paths().reached = false;
  }

  Builder& builder_;
  Program& program_;
  std::vector<Loop> loops_;
};

}  // namespace

void CompileBody(Builder& builder, const Syntax& syntax) {
  StatementCompiler(builder).Compile(syntax.body);
  if (builder.paths().reached)
    Refuse(syntax.end, "a scenario can reach the end without a return");
  builder.program().blocks[0].close = builder.program().code.size();
}

}  // namespace gammad::model
// NOLINTEND(misc-no-recursion)
