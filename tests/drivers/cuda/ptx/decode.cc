#include "tests/drivers/cuda/ptx/decode.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/cuda/ptx/builder.h"
#include "tests/drivers/cuda/ptx/instructions.h"
#include "tests/drivers/cuda/ptx/symbols.h"
#include "tests/drivers/cuda/ptx/tokens.h"

namespace gammad::drivers::ptx {
namespace {

// Follows a kernel's statements. A call is replaced by the body of the
// function, so that nothing needs a stack when it runs.
class KernelDecoder {
 public:
  explicit KernelDecoder(Program& program)
      : program_(program),
        tokens_(program.ptx),
        functions_(TakeModule(tokens_, scopes_, program)),
        instructions_(tokens_, scopes_, builder_, program) {}

  void Decode() && {
    const auto found = functions_.find(program_.name);
    if (found == functions_.end() || !found->second.is_kernel)
      Misuse("the PTX has no kernel ", program_.name);
    const FunctionText& kernel = found->second;
    program_.most_threads = kernel.most_threads.value_or(program_.most_threads);
    Enter(kernel, Builder::kExit);
    for (const Declaration& parameter : kernel.parameters) {
      program_.parameters.push_back({parameter.size, /*is_pointer=*/false});
      scopes_.AddVariable(
          parameter.name,
          {Space::kParam, LayOut(parameter, program_.parameter_regions)});
    }
    while (!frames_.empty()) TakeStatement();
    std::move(builder_).Finish(program_);
  }

 private:
  // A function whose body is being read.
  struct Frame {
    const FunctionText* function;
    size_t outer_depth;  // Of the scopes.
    size_t resume;       // Among the caller's tokens.
    Builder::Label end;
    absl::flat_hash_map<absl::string_view, Builder::Label> labels = {};
  };

  void Enter(const FunctionText& function, Builder::Label end) {
    if (std::ranges::count(frames_, &function, &Frame::function) != 0)
      tokens_.Refuse("recursion is not supported");
    frames_.push_back({&function, scopes_.depth(), tokens_.Tell(), end});
    scopes_.Open();
    tokens_.Seek(function.body);
  }

  void CloseScope() {
    scopes_.Close();
    const Frame& frame = frames_.back();
    if (scopes_.depth() != frame.outer_depth) return;
    for (const auto& [name, label] : frame.labels) {
      if (!builder_.IsPlaced(label))
        tokens_.Refuse(absl::StrCat("no label ", name));
    }
    if (frame.end != Builder::kExit) builder_.Place(frame.end);
    tokens_.Seek(frame.resume);
    frames_.pop_back();
  }

  Builder::Label LabelNamed(absl::string_view name) {
    const auto [found, is_new] = frames_.back().labels.try_emplace(name);
    if (is_new) found->second = builder_.NewLabel();
    return found->second;
  }

  void TakeStatement() {
    const absl::string_view first = tokens_.Take();
    builder_.set_position(tokens_.position());
    if (first == "{") {
      scopes_.Open();
    } else if (first == "}") {
      CloseScope();
    } else if (tokens_.Accept(":")) {
      if (builder_.IsPlaced(LabelNamed(first)))
        tokens_.Refuse("a label is used twice");
      builder_.Place(LabelNamed(first));
    } else if (first == "call" || first == "call.uni") {
      TakeCall();
    } else {
      if (first[0] == '.') {
        TakeDirective(first);
      } else if (first == "@") {
        TakeGuarded();
      } else {
        TakeInstruction(first);
      }
      tokens_.Expect(";");
    }
  }

  void TakeDirective(absl::string_view directive) {
    if (directive == ".reg") {
      const Width width = TakeType(tokens_).width;
      do {
        TakeRegisterName(width);
      } while (tokens_.Accept(","));
    } else if (directive == ".local" || directive == ".param") {
      const Declaration variable = TakeDeclaration(tokens_);
      scopes_.AddVariable(
          variable.name,
          {Space::kLocal, LayOut(variable, program_.local_regions)});
    } else if (directive == ".pragma") {
      tokens_.Take();  // Pragmas only guide the assembler.
    } else {
      tokens_.Refuse("unknown directive");
    }
  }

  void TakeRegisterName(Width width) {
    const absl::string_view name = tokens_.Take();
    if (!tokens_.Accept("<"))
      return scopes_.AddRegister(name, builder_.NewRegisters(width, 1));
    const uint32_t count = tokens_.TakeNumber();
    tokens_.Expect(">");
    scopes_.AddRegisters(name, builder_.NewRegisters(width, count), count);
  }

  void TakeGuarded() {
    const bool negated = tokens_.Accept("!");
    const Builder::Value guard = instructions_.TakeInput(Width::kPredicate);
    if (tokens_.Accept("bra"))
      return builder_.Branch(guard, negated, LabelNamed(tokens_.Take()));
    // It would promise that the lanes agree, which nothing here checks.
    if (tokens_.Accept("bra.uni")) tokens_.Refuse("a guard on bra.uni");
    const Builder::Label after = builder_.NewLabel();
    builder_.Branch(guard, !negated, after);
    TakeInstruction(tokens_.Take());
    builder_.Place(after);
  }

  void TakeInstruction(absl::string_view opcode) {
    if (opcode == "bra" || opcode == "bra.uni") {
      builder_.Jump(LabelNamed(tokens_.Take()));
    } else if (opcode == "ret") {
      builder_.Jump(frames_.back().end);
    } else {
      instructions_.Decode(opcode);
    }
  }

  // The caller's variables, in parentheses.
  std::vector<Variable> TakeArguments() {
    std::vector<Variable> arguments;
    if (!tokens_.Accept("(")) return arguments;
    while (!tokens_.Accept(")")) {
      if (!arguments.empty()) tokens_.Expect(",");
      const auto variable = scopes_.FindVariable(tokens_.Take());
      if (!variable || variable->space != Space::kLocal)
        tokens_.Refuse("unknown argument");
      arguments.push_back(*variable);
    }
    return arguments;
  }

  void Bind(const std::vector<Declaration>& parameters,
            const std::vector<Variable>& arguments) {
    if (parameters.size() != arguments.size())
      tokens_.Refuse("a call with the wrong number of arguments");
    for (size_t i = 0; i < parameters.size(); ++i)
      scopes_.AddVariable(parameters[i].name, arguments[i]);
  }

  void TakeCall() {
    const std::vector<Variable> results = TakeArguments();
    tokens_.Accept(",");
    const auto found = functions_.find(tokens_.Take());
    if (found == functions_.end() || found->second.is_kernel)
      tokens_.Refuse("unknown function");
    tokens_.Accept(",");
    const std::vector<Variable> arguments = TakeArguments();
    tokens_.Expect(";");
    Enter(found->second, builder_.NewLabel());
    Bind(found->second.results, results);
    Bind(found->second.parameters, arguments);
  }

  Program& program_;
  Tokens tokens_;
  Scopes scopes_;
  Builder builder_;
  const Functions functions_;
  InstructionDecoder instructions_;
  std::vector<Frame> frames_;
};

}  // namespace

std::unique_ptr<const Program> Decode(std::string ptx, std::string kernel) {
  auto program = std::make_unique<Program>();
  program->name = std::move(kernel);
  program->ptx = std::move(ptx);
  KernelDecoder(*program).Decode();
  return program;
}

}  // namespace gammad::drivers::ptx
