#include "tests/drivers/cuda/ptx/symbols.h"

#include <bit>
#include <cstring>
#include <utility>

#include "absl/strings/numbers.h"

namespace gammad::drivers::ptx {
namespace {

void TakeVariable(Tokens& tokens, Space space, Scopes& scopes,
                  Program& program) {
  const Declaration variable = TakeDeclaration(tokens);
  std::vector<std::byte>& bytes = program.variables.emplace_back(variable.size);
  if (tokens.Accept("=")) {
    const bool is_list = tokens.Accept("{");
    size_t at = 0;
    do {
      const uint64_t element = tokens.TakeNumber();
      if (at == bytes.size()) tokens.Refuse("too many values");
      std::memcpy(&bytes[at], &element, variable.element_size);
      at += variable.element_size;
    } while (is_list && tokens.Accept(","));
    if (is_list) tokens.Expect("}");
  }
  tokens.Expect(";");
  const auto address = std::bit_cast<uint64_t>(bytes.data());
  (space == Space::kConst ? program.const_regions : program.global_regions)
      .push_back({address, bytes.size()});
  scopes.AddVariable(variable.name, {space, address});
}

void TakeFunction(Tokens& tokens, bool is_kernel, Functions& functions) {
  std::vector<Declaration> results = TakeParameters(tokens);
  const absl::string_view name = tokens.Take();
  FunctionText function = {is_kernel, std::move(results),
                           TakeParameters(tokens)};
  if (tokens.Accept(";")) return;  // It is defined further on.
  while (!tokens.Accept("{")) {
    const absl::string_view directive = tokens.Take();
    if (directive != ".maxntid" && directive != ".minnctapersm")
      tokens.Refuse("unknown directive");
    uint64_t product = tokens.TakeNumber();
    while (tokens.Accept(",")) product *= tokens.TakeNumber();
    if (directive == ".maxntid") function.most_threads = product;
  }
  function.body = tokens.Tell();
  tokens.SkipToMatching("{", "}");
  functions[name] = std::move(function);
}

}  // namespace

std::optional<Type> FindType(absl::string_view name) {
  if (name == ".pred") return Type{Width::kPredicate, 0, false};
  if (name.size() < 3 || name[0] != '.' ||
      absl::string_view("busf").find(name[1]) == absl::string_view::npos) {
    return std::nullopt;
  }
  const absl::string_view bits = name.substr(2);
  const bool is_signed = name[1] == 's';
  if (bits == "64") return Type{Width::kWide, 8, is_signed};
  if (bits == "32") return Type{Width::kNarrow, 4, is_signed};
  if (bits == "16") return Type{Width::kNarrow, 2, is_signed};
  if (bits == "8") return Type{Width::kNarrow, 1, is_signed};
  return std::nullopt;
}

Type TakeType(Tokens& tokens) {
  const std::optional<Type> type = FindType(tokens.Take());
  if (!type) tokens.Refuse("unknown type");
  return *type;
}

Declaration TakeDeclaration(Tokens& tokens) {
  const uint64_t alignment = tokens.Accept(".align") ? tokens.TakeNumber() : 0;
  const uint64_t element = TakeType(tokens).size;
  if (element == 0) tokens.Refuse("a predicate in memory");
  Declaration declaration = {tokens.Take(), alignment ? alignment : element,
                             element, element};
  if (tokens.Accept("[")) {
    declaration.size *= tokens.AtNumber() ? tokens.TakeNumber() : 0;
    tokens.Expect("]");
  }
  return declaration;
}

std::vector<Declaration> TakeParameters(Tokens& tokens) {
  std::vector<Declaration> parameters;
  if (!tokens.Accept("(")) return parameters;
  while (!tokens.Accept(")")) {
    if (!parameters.empty()) tokens.Expect(",");
    tokens.Expect(".param");
    parameters.push_back(TakeDeclaration(tokens));
  }
  return parameters;
}

uint64_t LayOut(const Declaration& variable, std::vector<Region>& regions) {
  // With a gap, so that a step past one variable does not land in the next.
  const uint64_t free = regions.empty() ? 0 : regions.back().end() + 16;
  const uint64_t address =
      (free + variable.alignment - 1) / variable.alignment * variable.alignment;
  regions.push_back({address, variable.size});
  return address;
}

void Scopes::AddVariable(absl::string_view name, Variable variable) {
  scopes_.back().variables[name] = variable;
}

void Scopes::AddRegister(absl::string_view name, Builder::Value reg) {
  scopes_.back().registers[name] = reg;
}

void Scopes::AddRegisters(absl::string_view stem, Builder::Value first,
                          uint32_t count) {
  scopes_.back().series[stem] = {first, count};
}

std::optional<Variable> Scopes::FindVariable(absl::string_view name) const {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    const auto found = scope->variables.find(name);
    if (found != scope->variables.end()) return found->second;
  }
  return std::nullopt;
}

std::optional<Builder::Value> Scopes::FindRegister(
    absl::string_view name) const {
  const absl::string_view stem =
      name.substr(0, name.find_last_not_of("0123456789") + 1);
  uint32_t number = 0;
  const bool numbered = absl::SimpleAtoi(name.substr(stem.size()), &number);
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    const auto series = scope->series.find(stem);
    if (numbered && series != scope->series.end() &&
        number < series->second.count) {
      return series->second.first + number;
    }
    const auto found = scope->registers.find(name);
    if (found != scope->registers.end()) return found->second;
  }
  return std::nullopt;
}

Functions TakeModule(Tokens& tokens, Scopes& scopes, Program& program) {
  Functions functions;
  while (!tokens.AtEnd()) {
    const absl::string_view directive = tokens.Take();
    if (directive == ".version" || directive == ".target") {
      tokens.Take();
    } else if (directive == ".address_size") {
      tokens.Expect("64");
    } else if (directive == ".entry" || directive == ".func") {
      TakeFunction(tokens, directive == ".entry", functions);
    } else if (directive == ".global") {
      TakeVariable(tokens, Space::kGlobal, scopes, program);
    } else if (directive == ".const") {
      TakeVariable(tokens, Space::kConst, scopes, program);
    } else if (directive == ".extern") {
      // The launch gives its size. There is no other shared memory.
      tokens.Expect(".shared");
      scopes.AddVariable(TakeDeclaration(tokens).name, {Space::kShared, 0});
      tokens.Expect(";");
    } else if (directive != ".visible" && directive != ".weak") {
      tokens.Refuse("unknown directive");
    }
  }
  return functions;
}

}  // namespace gammad::drivers::ptx
