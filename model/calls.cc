#include "model/calls.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "model/builder.h"

namespace gammad::model {
namespace {

struct Written {
  absl::string_view word;
  Op op;
};

constexpr auto kWritten = std::to_array<Written>(
    {{"+", Op::kAdd},       {"-", Op::kSubtract},     {"*", Op::kMultiply},
     {"/", Op::kDivide},    {"//", Op::kFloorDivide}, {"%", Op::kModulo},
     {"**", Op::kPower},    {"<", Op::kLess},         {"<=", Op::kLessOrEqual},
     {"==", Op::kEqual},    {"!=", Op::kNotEqual},    {"sqrt", Op::kSqrt},
     {"exp", Op::kExp},     {"log", Op::kLog},        {"log1p", Op::kLog1p},
     {"expm1", Op::kExpm1}, {"abs", Op::kAbs},        {"floor", Op::kFloor},
     {"min", Op::kMin},     {"max", Op::kMax}});

// A row of the table under one of Python's names for it.
struct Signature {
  absl::string_view name;
  absl::string_view row = name;
  size_t positional = kMostOperands;
  size_t parameters = kMostOperands;  // The others keep their defaults.
};

const std::vector<Signature>& Signatures() {
  static const auto* const kSignatures = [] {
    auto* const all = new std::vector<Signature>{
        {"gamma", "gamma", 2},
        {"truncated_gamma", "truncated_gamma", 3},
        {"standard_gamma", "gamma", 1, 1},
        {"standard_exponential", "exponential", 0, 0},
        {"standard_normal", "normal", 0, 0},
        {"random", "uniform", 0, 0},
        {"gamma_cdf", "gamma_cdf", 3},
        {"gamma_quantile", "gamma_quantile", 3},
        {"normal_cdf", "normal_cdf", 3},
        {"normal_quantile", "normal_quantile", 3}};
    for (const DistributionInfo& info : kDistributions) {
      if (!info.has_rows()) all->push_back({info.name});
    }
    return all;
  }();
  return *kSignatures;
}

const Signature* SignatureOf(absl::string_view name) {
  const auto found = std::ranges::find(Signatures(), name, &Signature::name);
  return found == Signatures().end() ? nullptr : &*found;
}

[[noreturn]] void RefuseUnknownFunction(const Expression& call) {
  if (call.name == "dirichlet")
    Refuse(call.at,
           "a draw in a model is one number; for Dirichlet's shares, "
           "divide gamma draws by their sum");
  if (call.name == "multinomial")
    Refuse(call.at,
           "a draw in a model is one number; for a multinomial's counts, draw "
           "each with binomial, from the trials that are left");
  std::vector<absl::string_view> names = {"len", "zeros"};
  for (const Signature& signature : Signatures())
    names.push_back(signature.name);
  for (const Written& written : kWritten) {
    if (absl::ascii_isalpha(written.word[0])) names.push_back(written.word);
  }
  Refuse(call.at, "there is no function ", call.name,
         LikelySpelling(call.name, names));
}

Source Length(Builder& builder, const Expression& call) {
  if (call.operands.size() != 1 || call.operands[0].name.empty() ||
      (call.operands[0].kind != Expression::Kind::kName &&
       call.operands[0].kind != Expression::Kind::kElement))
    Refuse(call.at, "len takes the name of one array");
  const Expression& given = call.operands[0];
  const uint32_t array = builder.ArrayNamed(given);
  const size_t axis = given.operands.size();
  const std::vector<uint32_t> sizes =
      builder.program().arrays[array].dimensions;
  if (axis >= sizes.size())
    Refuse(given.at, "an element of ", given.name,
           " is a number, and has no len");
  CompilePlace(builder, array, given, axis);
  return {static_cast<double>(sizes[axis])};
}

Source Elementary(Builder& builder, const Expression& call, Op op) {
  const bool chooses = op == Op::kMin || op == Op::kMax;
  const size_t count = call.operands.size();
  if ((chooses ? count < 2 : count != 1) || !call.words.back().empty())
    Refuse(call.at, call.name, " takes ",
           chooses ? "two or more numbers" : "one number", ", with no keyword");
  Source value = CompileValue(builder, call.operands[0]);
  for (size_t i = 1; i < count; ++i)
    value = builder.Compute(op, value, CompileValue(builder, call.operands[i]));
  builder.SetLine(call.at);
  return chooses ? value : builder.Compute(op, value);
}

// Matches a call's arguments to a row's parameters.
class RowCall {
 public:
  RowCall(Builder& builder, const Expression& call, const Signature& signature)
      : builder_(builder),
        call_(call),
        signature_(signature),
        info_(InfoOf(*RowNamed(signature.row))),
        plan_{signature.name.data(), info_.number, call.draw} {}

  Source Compile() {
    for (size_t i = 0; i < call_.operands.size(); ++i) Take(i);
    const auto parameters = info_.parameters();
    for (size_t k = 0; k < parameters.size(); ++k) {
      if (given_[k]) continue;
      if (parameters[k].required)
        Refuse(call_.at, call_.name, " needs its ", parameters[k].name);
      instruction_.in[k] = {parameters[k].otherwise};
    }
    // No claims, or no exposure.
    if (signature_.row == "gamma" || signature_.row == "exponential")
      plan_.zeros = 0b11;
    if (signature_.row == "compound_poisson_gamma") plan_.zeros = 0b110;
    plan_.zeros &= ~plan_.reciprocals & ((1U << parameters.size()) - 1);
    instruction_.subject = builder_.program().calls.size();
    builder_.program().calls.push_back(plan_);
    builder_.SetLine(call_.at);
    return builder_.Make(instruction_);
  }

 private:
  std::span<const Parameter> parameters() const {
    const auto all = info_.parameters();
    return all.first(std::min(all.size(), signature_.parameters));
  }

  void Take(size_t i) {
    const Expression& argument = call_.operands[i];
    const absl::string_view keyword = call_.words[i];
    const Source value = CompileValue(builder_, argument);
    if (keyword == "log" && info_.has_log()) {
      if (!value.is_number()) Refuse(argument.at, "log must be True or False");
      plan_.log = value.number != 0;
      return;
    }
    const size_t k = keyword.empty() ? i : OperandNamed(info_.number, keyword);
    const size_t positional =
        std::min(parameters().size(), signature_.positional);
    if (keyword.empty() && k >= positional)
      Refuse(argument.at, call_.name, " takes at most ", positional,
             " without a keyword, and each call is one number");
    if (k >= parameters().size()) RefuseKeyword(argument.at, keyword);
    const Parameter& parameter = parameters()[k];
    if (std::exchange(given_[k], true))
      Refuse(argument.at, call_.name, " is given its ", parameter.name,
             " twice",
             parameter.reciprocal.name != nullptr ? ", counting a rate" : "");
    if (!keyword.empty() && keyword != parameter.name)
      plan_.reciprocals |= 1U << k;
    instruction_.in[k] = value;
  }

  [[noreturn]] void RefuseKeyword(Spot at, absl::string_view keyword) const {
    std::vector<absl::string_view> names;
    for (const Parameter& parameter : parameters()) {
      names.emplace_back(parameter.name);
      if (parameter.reciprocal.name != nullptr)
        names.emplace_back(parameter.reciprocal.name);
    }
    if (info_.has_log()) names.emplace_back("log");
    Refuse(at, call_.name, " has no parameter ", keyword, "; it takes ",
           names.empty() ? "none" : absl::StrJoin(names, ", "),
           LikelySpelling(keyword, names));
  }

  Builder& builder_;
  const Expression& call_;
  const Signature& signature_;
  const DistributionInfo& info_;
  Call plan_;
  Instruction instruction_ = {Code::kCall};
  std::array<bool, kMostOperands> given_ = {};
};

}  // namespace

bool IsFunction(absl::string_view name) {
  return SignatureOf(name) != nullptr || OpWritten(name);
}

bool IsDraw(absl::string_view name) {
  const Signature* const signature = SignatureOf(name);
  return signature != nullptr &&
         InfoOf(*RowNamed(signature->row)).kind != Kind::kFunction;
}

std::optional<Op> OpWritten(absl::string_view word) {
  const auto* const found = std::ranges::find(kWritten, word, &Written::word);
  return found == kWritten.end() ? std::nullopt : std::optional(found->op);
}

absl::string_view WordFor(Op op) {
  return std::ranges::find(kWritten, op, &Written::op)->word;
}

Source CompileCall(Builder& builder, const Expression& call) {
  if (call.name == "len") return Length(builder, call);
  if (call.name == "zeros")
    Refuse(call.at, "zeros stands alone, as in `z = zeros(k)`");
  if (const std::optional<Op> op = OpWritten(call.name))
    return Elementary(builder, call, *op);
  const Signature* const signature = SignatureOf(call.name);
  if (signature == nullptr) RefuseUnknownFunction(call);
  return RowCall(builder, call, *signature).Compile();
}

}  // namespace gammad::model
