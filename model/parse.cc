// NOLINTBEGIN(misc-no-recursion): kDeepest bounds it.
#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>

#include "absl/strings/match.h"
#include "common/text.h"
#include "model/calls.h"
#include "model/syntax.h"
#include "model/tokens.h"

namespace gammad::model {
namespace {

class Parser {
 public:
  explicit Parser(absl::string_view text) : tokens_(TokensOf(text)) {}

  Syntax Run() && {
    syntax_.body = Statements();
    return std::move(syntax_);
  }

 private:
  using Kind = Expression::Kind;
  using Words = std::initializer_list<absl::string_view>;

  // Lives while the parser is one level deeper.
  class Deeper {
   public:
    explicit Deeper(Parser& parser) : depth_(parser.depth_) {
      if (++depth_ > kDeepest)
        Refuse(parser.Peek().at, "this is nested more than ", kDeepest,
               " deep, where each elif counts as one");
    }
    ~Deeper() { --depth_; }

   private:
    int& depth_;
  };

  const Token& Peek(size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  const Token& Take() { return tokens_[next_++]; }
  bool Sees(Words words) const {
    return std::ranges::count(words, Peek().text) != 0;
  }
  bool Skip(absl::string_view word) { return Sees({word}) && ++next_ != 0; }
  bool Skip(Token::Kind kind) { return Peek().kind == kind && ++next_ != 0; }

  [[noreturn]] void Expected(absl::string_view what) const {
    const Token& token = Peek();
    if (token.kind == Token::Kind::kIndent)
      Refuse(token.at, "this line is indented, but no block begins here");
    if (token.text == "while")
      Refuse(token.at,
             "a model has no while, so that it always ends; write `for i in "
             "range(n):` with a break");
    if (Sees({"def", "lambda", "class", "import", "from"}))
      Refuse(token.at, "a model has no ", token.text,
             "; its text is only the body of one function");
    Refuse(token.at, "expected ", what, ", but found ",
           token.text.empty() ? "the end of the line" : Quoted(token.text),
           token.text == "=" ? "; a comparison is written ==" : "");
  }

  void Expect(absl::string_view word) {
    if (!Skip(word)) Expected(Quoted(word));
  }

  Block Statements() {
    Block block;
    while (Peek().kind != Token::Kind::kEnd && !Skip(Token::Kind::kDedent)) {
      if (Sees({"if", "for"})) {
        block.push_back(Sees({"if"}) ? If() : For());
      } else {
        SimpleLine(block);
      }
    }
    return block;
  }

  Block Body() {
    const Deeper deeper(*this);
    Expect(":");
    Block block;
    if (!Skip(Token::Kind::kNewline)) {
      SimpleLine(block);
      return block;
    }
    if (!Skip(Token::Kind::kIndent))
      Refuse(Peek().at, "expected an indented block");
    return Statements();
  }

  Statement If() {
    Statement statement = {Statement::Kind::kIf, Take().at};
    statement.values.push_back(Test());
    statement.body = Body();
    if (Sees({"elif"})) {
      const Deeper deeper(*this);
      statement.otherwise.push_back(If());
    } else if (Skip("else")) {
      statement.otherwise = Body();
    }
    return statement;
  }

  Statement For() {
    Statement statement = {Statement::Kind::kFor, Take().at};
    if (!IsName(Peek().text)) Expected("the loop's variable");
    const Token& name = Take();
    statement.targets = {{{Kind::kName, name.at, name.text}}};
    // No value of it is the only one.
    syntax_.settings[name.text] += 2;
    if (!Skip("in") || !Sees({"range"}) || Peek(1).text != "(")
      Refuse(Peek().at,
             "a loop is written `for i in range(n):`; over an array x, use "
             "range(len(x))");
    Expression range = Primary();
    if (range.operands.empty() || range.operands.size() > 2 ||
        !range.words.back().empty())
      Refuse(range.at,
             "range takes a stop, or a start and a stop, and no step");
    statement.values = std::move(range.operands);
    statement.body = Body();
    if (Sees({"else"})) Refuse(Peek().at, "a loop in a model has no else");
    return statement;
  }

  void SimpleLine(Block& block) {
    do {
      if (!Skip("pass")) block.push_back(Simple());
    } while (Skip(";") && Peek().kind != Token::Kind::kNewline);
    syntax_.end = Peek().at;
    if (!Skip(Token::Kind::kNewline)) Expected("the end of the line");
  }

  Statement Simple() {
    const Token& first = Peek();
    if (Skip("break")) return {Statement::Kind::kBreak, first.at};
    if (Skip("continue")) return {Statement::Kind::kContinue, first.at};
    if (Skip("return")) return {Statement::Kind::kReturn, first.at, List()};
    Statement statement = {Statement::Kind::kAssign, first.at, List()};
    if (Sees({"+=", "-=", "*=", "/=", "//=", "%=", "**="})) {
      statement.kind = Statement::Kind::kUpdate;
      statement.update = Take().text;
      statement.update.remove_suffix(1);
      AddTargets(statement);
    }
    while (statement.kind == Statement::Kind::kAssign && Skip("="))
      AddTargets(statement);
    if (statement.targets.empty()) RefuseBareValue(first);
    return statement;
  }

  [[noreturn]] void RefuseBareValue(const Token& first) const {
    static constexpr auto kStarts = std::to_array<absl::string_view>(
        {"if", "elif", "else", "for", "break", "continue", "return"});
    const std::string likely = LikelySpelling(first.text, kStarts);
    if (Peek().kind != Token::Kind::kNewline && likely.empty())
      Expected("\"=\"");
    Refuse(first.at,
           likely.empty() ? "this value is not used; assign it or return it"
                          : Quoted(first.text) + " begins no statement",
           likely);
  }

  // What was read as the values turns out to be targets.
  void AddTargets(Statement& statement) {
    for (const Expression& target : statement.values) {
      if (target.kind == Kind::kName) ++syntax_.settings[target.name];
      if (target.kind != Kind::kName && target.kind != Kind::kElement)
        Refuse(target.at, "only a name or an array's element can be set");
    }
    statement.targets.push_back(std::exchange(statement.values, List()));
  }

  // Values with commas between them, perhaps all in brackets.
  Expressions List() {
    const bool bracketed = StartsTuple() && Skip("(");
    Expressions list;
    do {
      list.push_back(Test());
    } while (Skip(",") && !Sees({")", "", "="}));
    if (bracketed) Expect(")");
    return list;
  }

  bool StartsTuple() const {
    int depth = 0;
    for (size_t i = 0; Sees({"("}) && !Peek(i).text.empty(); ++i) {
      const absl::string_view text = Peek(i).text;
      if (text == "(" || text == "[") ++depth;
      if ((text == ")" || text == "]") && --depth == 0) break;
      if (text == "," && depth == 1) return true;
    }
    return false;
  }

  Expression Test() {
    const Deeper deeper(*this);
    Expression first = Chain(Kind::kLogic, {"or"}, &Parser::And);
    if (!Sees({"if"})) return first;
    Expression choice = {Kind::kChoice, Take().at};
    choice.operands.push_back(std::move(first));
    choice.operands.push_back(Chain(Kind::kLogic, {"or"}, &Parser::And));
    Expect("else");
    choice.operands.push_back(Test());
    return choice;
  }

  Expression Chain(Kind kind, Words words, Expression (Parser::*next)()) {
    Expression first = (this->*next)();
    if (!Sees(words)) return first;
    Expression chain = {kind, first.at};
    chain.operands.push_back(std::move(first));
    while (Sees(words)) {
      chain.words.push_back(Take().text);
      chain.operands.push_back((this->*next)());
    }
    return chain;
  }

  Expression Unary(Expression (Parser::*next)()) {
    const Deeper deeper(*this);
    const Token& sign = Take();
    Expression unary = {Kind::kUnary, sign.at, sign.text};
    unary.operands.push_back((this->*next)());
    return unary;
  }

  Expression And() { return Chain(Kind::kLogic, {"and"}, &Parser::Not); }
  Expression Not() {
    if (Sees({"not"})) return Unary(&Parser::Not);
    return Chain(Kind::kComparison, {"<", "<=", ">", ">=", "==", "!="},
                 &Parser::Sum);
  }
  Expression Sum() {
    return Chain(Kind::kArithmetic, {"+", "-"}, &Parser::Product);
  }
  Expression Product() {
    return Chain(Kind::kArithmetic, {"*", "/", "//", "%"}, &Parser::Factor);
  }

  Expression Factor() {
    if (Sees({"+", "-"})) return Unary(&Parser::Factor);
    Expression base = Primary();
    if (!Sees({"**"})) return base;
    const Deeper deeper(*this);
    Expression power = {Kind::kArithmetic, base.at};
    power.words.push_back(Take().text);
    power.operands.push_back(std::move(base));
    power.operands.push_back(Factor());
    return power;
  }

  Expression Primary() {
    const Token& token = Peek();
    if (Skip(Token::Kind::kNumber))
      return {Kind::kNumber, token.at, {}, token.number};
    if (Skip("True") || Skip("False"))
      return {Kind::kNumber, token.at, {}, token.text == "True" ? 1.0 : 0.0};
    if (Skip("(")) {
      Expression inner = Test();
      Expect(")");
      return inner;
    }
    if (Sees({"["}))
      Refuse(token.at,
             "a model has no lists; give an array as data, or make "
             "one with zeros(k)");
    if (!IsName(token.text)) Expected("a value");
    Expression named = {Kind::kName, token.at, Take().text};
    if (Sees({"."}))
      Refuse(token.at, "a model has no modules or methods; write ",
             Peek(1).text, " without ", token.text, " and the dot");
    if (Skip("(")) return Call(std::move(named));
    syntax_.names.push_back(named.name);
    while (Skip("[")) {
      named.kind = Kind::kElement;
      do {
        named.operands.push_back(Test());
      } while (Skip(","));
      Expect("]");
    }
    return named;
  }

  Expression Call(Expression call) {
    call.kind = Kind::kCall;
    call.draw = draws_;
    if (IsDraw(call.name)) ++draws_;
    while (!Sees({")"})) {
      absl::string_view keyword;
      if (IsName(Peek().text) && Peek(1).text == "=") {
        keyword = Take().text;
        Take();
      } else if (!call.words.empty() && !call.words.back().empty()) {
        Refuse(Peek().at, "after an argument with a name, each needs one");
      }
      call.words.push_back(keyword);
      call.operands.push_back(Test());
      if (!Skip(",")) break;
    }
    Expect(")");
    return call;
  }

  const std::vector<Token> tokens_;
  size_t next_ = 0;
  int depth_ = 0;
  uint32_t draws_ = 0;
  Syntax syntax_;
};

}  // namespace

Syntax Parse(absl::string_view text) { return Parser(text).Run(); }

}  // namespace gammad::model
// NOLINTEND(misc-no-recursion)
