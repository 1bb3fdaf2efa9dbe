#include "tests/drivers/level_zero/spirv.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>
#include <span>

#include "absl/status/status.h"

namespace gammad::drivers::level_zero {
namespace {

// From the SPIR-V specification.
constexpr uint32_t kMagic = 0x07230203;
constexpr size_t kHeaderWords = 5;
constexpr uint32_t kCapabilityFloat64 = 10;
constexpr uint32_t kCapabilityBfloat16Conversion = 6115;
constexpr uint32_t kExecutionModeLocalSize = 17;
constexpr uint32_t kStorageClassFunction = 7;

enum Opcode : uint32_t {
  kOpEntryPoint = 15,
  kOpExecutionMode = 16,
  kOpCapability = 17,
  kOpTypeInt = 21,
  kOpTypeFloat = 22,
  kOpTypeVector = 23,
  kOpTypeArray = 28,
  kOpTypeStruct = 30,
  kOpTypePointer = 32,
  kOpConstant = 43,
  kOpFunction = 54,
  kOpFunctionParameter = 55,
};

// A type as a kernel parameter, laid out by C's rules.
struct Type {
  size_t size = 0;
  size_t alignment = 1;
  bool is_pointer = false;
};

size_t RoundUp(size_t size, size_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

class Reader {
 public:
  void Read(uint32_t opcode, std::span<const uint32_t> operands) {
    // Padded, so that a short instruction is not read out of bounds.
    std::array<uint32_t, 5> word = {};
    std::copy_n(operands.begin(), std::min(operands.size(), word.size()),
                word.begin());
    switch (opcode) {
      case kOpCapability:
        interface_.needs_f64 |= word[0] == kCapabilityFloat64;
        interface_.needs_bf16 |= word[0] == kCapabilityBfloat16Conversion;
        break;
      case kOpEntryPoint:
        if (operands.size() > 2) names_[word[1]] = Text(operands.subspan(2));
        break;
      case kOpExecutionMode:
        if (word[1] == kExecutionModeLocalSize) {
          functions_[word[0]].required_group_size = {word[2], word[3], word[4]};
        }
        break;
      case kOpTypeInt:
      case kOpTypeFloat:
        types_[word[0]] = Aligned(word[1] / 8);
        break;
      case kOpTypeVector:
        types_[word[0]] = Aligned(types_[word[1]].size * word[2]);
        break;
      case kOpTypeArray:
        types_[word[0]] = {types_[word[1]].size * constants_[word[2]],
                           types_[word[1]].alignment};
        break;
      case kOpTypeStruct:
        if (!operands.empty()) types_[word[0]] = Struct(operands.subspan(1));
        break;
      case kOpTypePointer:
        // A kernel takes a struct by value as a pointer to private memory.
        types_[word[0]] = word[1] == kStorageClassFunction
                              ? types_[word[2]]
                              : Type{sizeof(void*), alignof(void*), true};
        break;
      case kOpConstant:
        constants_[word[1]] = word[2];
        break;
      case kOpFunction:
        function_ = word[1];
        break;
      case kOpFunctionParameter:
        functions_[function_].parameters.push_back(
            {types_[word[0]].size, types_[word[0]].is_pointer});
        break;
      default:
        break;
    }
  }

  Interface Finish() {
    for (const auto& [id, name] : names_) {
      interface_.kernels[name] = functions_[id];
    }
    return interface_;
  }

 private:
  static std::string Text(std::span<const uint32_t> words) {
    const auto* const text = reinterpret_cast<const char*>(words.data());
    return {text, strnlen(text, words.size_bytes())};
  }

  // A vector of three takes the room of four.
  static Type Aligned(size_t size) {
    return {std::bit_ceil(size), std::bit_ceil(size)};
  }

  Type Struct(std::span<const uint32_t> members) {
    Type type;
    for (const uint32_t id : members) {
      const Type& member = types_[id];
      type.size = RoundUp(type.size, member.alignment) + member.size;
      type.alignment = std::max(type.alignment, member.alignment);
    }
    type.size = RoundUp(type.size, type.alignment);
    return type;
  }

  Interface interface_;
  uint32_t function_ = 0;
  // By result id.
  std::map<uint32_t, std::string> names_;
  std::map<uint32_t, Signature> functions_;
  std::map<uint32_t, Type> types_;
  std::map<uint32_t, uint32_t> constants_;
};

}  // namespace

absl::StatusOr<Interface> ReadInterface(absl::string_view spirv) {
  std::vector<uint32_t> words(spirv.size() / sizeof(uint32_t));
  if (spirv.size() % sizeof(uint32_t) != 0 || words.size() < kHeaderWords) {
    return absl::InvalidArgumentError("not SPIR-V");
  }
  std::memcpy(words.data(), spirv.data(), spirv.size());
  if (words[0] != kMagic) return absl::InvalidArgumentError("not SPIR-V");
  if (words[1] > (1U << 16 | kMaxSpirvMinorVersion << 8)) {
    return absl::InvalidArgumentError("unsupported SPIR-V version");
  }
  Reader reader;
  for (auto rest = std::span(words).subspan(kHeaderWords); !rest.empty();) {
    const size_t length = rest[0] >> 16;
    if (length == 0 || length > rest.size()) {
      return absl::InvalidArgumentError("truncated SPIR-V");
    }
    reader.Read(rest[0] & 0xffff, rest.subspan(1, length - 1));
    rest = rest.subspan(length);
  }
  return reader.Finish();
}

}  // namespace gammad::drivers::level_zero
