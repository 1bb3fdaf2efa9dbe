#include "tests/drivers/hip/cdna/decode.h"

#include <bit>
#include <map>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tests/drivers/common/filter.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/hip/cdna/operations.h"

namespace gammad::drivers::cdna {
namespace {

int64_t NumberAt(absl::string_view text, int base = 0) {
  return std::stoll(std::string(text), nullptr, base);
}

bool Unwrap(absl::string_view& text, absl::string_view open,
            absl::string_view close) {
  return absl::ConsumePrefix(&text, open) && absl::ConsumeSuffix(&text, close);
}

// A literal is an f64's upper half. A small whole number stays one in any type.
Operand ConstantOf(absl::string_view text) {
  Operand constant = {Operand::Kind::kConstant};
  if (absl::StrContains(text, '.')) {
    const double value = std::stod(std::string(text));
    constant.as_word = std::bit_cast<uint32_t>(static_cast<float>(value));
    constant.as_integer = constant.as_double = std::bit_cast<uint64_t>(value);
    return constant;
  }
  constant.as_word = constant.as_integer = NumberAt(text);
  constant.as_double = constant.as_integer
                       << (absl::StartsWith(text, "0x") ? 32 : 0);
  return constant;
}

bool ParseOperand(absl::string_view text, Operand& operand) {
  if (text == "off") return true;
  const auto is_number = [&] {
    return absl::ascii_isdigit(absl::StripPrefix(text, "-")[0]);
  };
  const bool negated = Unwrap(text, "neg(", ")") ||
                       (!is_number() && absl::ConsumePrefix(&text, "-"));
  const bool absolute = Unwrap(text, "|", "|");
  const bool extends_sign = Unwrap(text, "sext(", ")");
  static const auto* const kNamed = new std::map<absl::string_view, uint16_t>{
      {"vcc", kVcc},   {"vcc_lo", kVcc},   {"vcc_hi", kVcc + 1},  {"m0", kM0},
      {"exec", kExec}, {"exec_lo", kExec}, {"exec_hi", kExec + 1}};
  const absl::string_view range = absl::StripPrefix(text.substr(1), "[");
  if (is_number()) {
    operand = ConstantOf(text);
  } else if (kNamed->contains(text)) {
    operand = {Operand::Kind::kScalar, kNamed->at(text), 1};
    if (text == "vcc" || text == "exec") operand.count = 2;
  } else if (absl::StrContains("sva", text[0]) && !range.empty() &&
             absl::ascii_isdigit(range[0])) {
    const int64_t first = NumberAt(range);
    const int64_t last = NumberAt(range.substr(range.find(':') + 1));
    operand.kind =
        text[0] == 's' ? Operand::Kind::kScalar : Operand::Kind::kVector;
    operand.first = first + (text[0] == 'a' ? 256 : 0);
    operand.count = last - first + 1;
  } else {
    return false;
  }
  operand.negated = negated;
  operand.absolute = absolute;
  operand.extends_sign = extends_sign;
  return true;
}

bool SelectPart(absl::string_view part, Operand& source) {
  if (part == "DWORD") return true;
  source.width = absl::StartsWith(part, "WORD_") ? 16 : 8;
  source.shift = source.width * (part.back() - '0');
  return true;
}

// DPP has rows of 16 lanes.
template <typename Source>
bool MoveLanes(Instruction& instruction, Source source_of) {
  for (int lane = 0; lane < static_cast<int>(kLanes); ++lane)
    instruction.sources.push_back(static_cast<int8_t>(source_of(lane)));
  return true;
}

// `first_source` is the operand that the names of the modifiers count from.
bool ParseModifier(absl::string_view text, Operand* first_source,
                   Instruction& instruction) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(text, ':');
  const absl::string_view name = parts.first;
  const absl::string_view value = parts.second;
  // An atomic operation shows by its operands that it has a result.
  if (text == "glc" || text == "sc0" || text == "dst_sel:DWORD" ||
      text == "dst_unused:UNUSED_PAD" || text == "bank_mask:0xf" ||
      text == "bound_ctrl:1")
    return true;
  if (name == "src0_sel") return SelectPart(value, first_source[0]);
  if (name == "src1_sel") return SelectPart(value, first_source[1]);
  if (name == "op_sel" && value.size() == 5) {
    instruction.offsets = {value[1] - '0', value[3] - '0'};
    return true;
  }
  if (value.empty() || !absl::ascii_isdigit(absl::StripPrefix(value, "-")[0]))
    return false;
  const auto number = static_cast<int32_t>(NumberAt(value));
  if (name == "offset" || name == "offset0" || name == "offset1") {
    instruction.offsets[name == "offset1" ? 1 : 0] = number;
    return true;
  }
  if (name == "row_shr")
    return MoveLanes(instruction, [&](int lane) {
      return lane % 16 >= number ? lane - number : -1;
    });
  if (name == "row_bcast")
    return MoveLanes(instruction, [&](int lane) {
      return lane / (number + 1) * (number + 1) - 1;
    });
  if (name != "row_mask") return false;
  for (int row = 0; row < 4; ++row) {
    if ((number >> row & 1) == 0)
      instruction.enabled &= ~(uint64_t{0xFFFF} << 16 * row);
  }
  return true;
}

Instruction Parse(absl::string_view text) {
  Instruction instruction;
  instruction.text = std::string(text);
  const std::vector<std::string> words =
      absl::StrSplit(absl::StrReplaceAll(text, {{", ", " "}}), ' ');
  absl::string_view name = words[0];
  for (const char* encoding : {"_e32", "_e64", "_sdwa", "_dpp"})
    absl::ConsumeSuffix(&name, encoding);
  size_t count = 0;
  const bool clamps = words.back() == "clamp";
  for (size_t i = 1; i < words.size() - (clamps ? 1 : 0) && name != "s_waitcnt";
       ++i) {
    if (count < instruction.operands.size() &&
        ParseOperand(words[i], instruction.operands[count])) {
      ++count;
    } else if (!ParseModifier(words[i],
                              &instruction.operands[count > 2 ? count - 2 : 1],
                              instruction)) {
      Misuse("`", text, "`: ", words[i], " is not supported");
    }
  }
  // With that, a lane that has no source reads 0.
  if (!absl::StrContains(text, "bound_ctrl")) {
    for (size_t lane = 0; lane < instruction.sources.size(); ++lane) {
      if (instruction.sources[lane] < 0)
        instruction.enabled &= ~(uint64_t{1} << lane);
    }
  }
  for (const auto find : {FindAccess, FindScalar, FindVector}) {
    instruction.run =
        find(absl::StrCat(name, clamps ? " clamp" : ""), instruction);
    if (instruction.run != nullptr) return instruction;
  }
  Misuse("`", text, "` is not supported");
}

}  // namespace

std::vector<Instruction> Decode(const std::string& image,
                                const std::string& kernel) {
  const std::string only = "--disassemble-symbols=" + kernel;
  const auto listing =
      Filter({GAMMAD_AMD_DISASSEMBLER, only.c_str(), "-"}, image);
  if (!listing.ok()) Misuse(listing.status().message());
  std::vector<Instruction> instructions;
  std::map<uint64_t, int32_t> numbers;  // By address.
  // Such as "\ts_branch 25   // 000000007008: BF820019 <kernel+0x70>".
  for (const absl::string_view line : absl::StrSplit(*listing, '\n')) {
    const size_t comment = line.find("// ");
    if (comment == absl::string_view::npos) continue;
    const uint64_t address = NumberAt(line.substr(comment + 3), 16);
    numbers[address] = static_cast<int32_t>(instructions.size());
    if (!instructions.empty()) instructions.back().next_address = address;
    instructions.push_back(
        Parse(absl::StripAsciiWhitespace(line.substr(0, comment))));
  }
  // Each has four bytes, and counts words from its end.
  for (const auto& [address, number] : numbers) {
    Instruction& branch = instructions[number];
    if (!absl::StrContains(branch.text, "branch")) continue;
    const int64_t words = static_cast<int16_t>(branch.operands[0].as_word);
    branch.offsets[0] = numbers.at(address + 4 + 4 * words);
  }
  return instructions;
}

}  // namespace gammad::drivers::cdna
