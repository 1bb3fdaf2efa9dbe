// Decodes the instructions that do not branch.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_PTX_INSTRUCTIONS_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_PTX_INSTRUCTIONS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "tests/drivers/cuda/ptx/arithmetic.h"
#include "tests/drivers/cuda/ptx/builder.h"
#include "tests/drivers/cuda/ptx/program.h"
#include "tests/drivers/cuda/ptx/symbols.h"
#include "tests/drivers/cuda/ptx/tokens.h"

namespace gammad::drivers::ptx {

class InstructionDecoder {
 public:
  using Value = Builder::Value;

  // The arguments outlive this.
  InstructionDecoder(Tokens& tokens, const Scopes& scopes, Builder& builder,
                     Program& program)
      : tokens_(tokens),
        scopes_(scopes),
        builder_(builder),
        program_(program) {}

  // Takes the operands that follow `opcode`, up to the semicolon.
  void Decode(absl::string_view opcode);

  // Takes a register, a number, or a variable for its address.
  Value TakeInput(Width width);

 private:
  // What the modifiers of a load or a store say.
  struct Transfer {
    Space space;
    uint32_t count;
    Type type;
  };

  struct Address {
    Space space;
    Value base;
    int32_t offset;
    std::optional<size_t> parameter;  // If it is the start of a kernel's.
  };

  [[noreturn]] void RefuseOpcode() const;
  Value Apply(absl::string_view opcode, std::span<const Value> inputs);
  Value Resize(Value value, Width width, bool is_signed = false);

  Value TakeRegister();
  Value TakeResized(Width width);
  std::vector<Value> TakeInputs(const Operation& operation);
  std::vector<Value> TakeRegisters(uint32_t count);
  Address TakeAddress(Space space);
  void Assign(Value reg, Value value);

  Space ConsumeSpace(absl::string_view& modifiers) const;
  Transfer TransferOf(absl::string_view modifiers, bool is_load) const;
  void NoteWrite(Space space, uint32_t size);

  void DecodeArithmetic(const Operation& operation, bool is_conversion);
  void DecodeFlushing(absl::string_view opcode);
  void DecodeCollective(absl::string_view opcode, const Operation& operation);
  void DecodeMove(absl::string_view opcode);
  void DecodeToGlobal();
  void DecodeLoad(absl::string_view modifiers);
  void DecodeStore(absl::string_view modifiers);
  void DecodeAtomic(absl::string_view modifiers);
  void TakeMask();

  Tokens& tokens_;
  const Scopes& scopes_;
  Builder& builder_;
  Program& program_;
  // The kernel's parameter that a register was loaded from.
  absl::flat_hash_map<Value, size_t> parameter_in_;
};

}  // namespace gammad::drivers::ptx

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_PTX_INSTRUCTIONS_H_
