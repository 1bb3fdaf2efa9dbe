// The scalar unit's arithmetic, and branches.
#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <type_traits>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tests/drivers/hip/cdna/bits.h"
#include "tests/drivers/hip/cdna/operations.h"
#include "tests/drivers/hip/cdna/wave.h"

namespace gammad::drivers::cdna {
namespace {

using ScalarTable = absl::flat_hash_map<std::string, Handler>;

// F is the type of a lambda with no captures, which takes SCC and then the
// sources. If it returns nothing, the instruction has no result.
template <typename F, typename Signature = decltype(&F::operator())>
struct OnScalars;

template <typename F, typename Closure, typename Result, typename... Inputs>
struct OnScalars<F, Result (Closure::*)(bool&, Inputs...) const> {
  static void Run(const Instruction& instruction, Wave& wave) {
    RunOn(instruction.operands.data(), wave,
          std::index_sequence_for<Inputs...>());
  }

  template <size_t... kIndex>
  static void RunOn(const Operand* operands, Wave& wave,
                    std::index_sequence<kIndex...> /*indices*/) {
    if constexpr (std::is_void_v<Result>) {
      F()(wave.condition, wave.Scalar<Inputs>(operands[kIndex])...);
    } else {
      const Result result =
          F()(wave.condition, wave.Scalar<Inputs>(operands[1 + kIndex])...);
      if constexpr (sizeof(Result) == 8) {
        wave.SetPair(operands[0].first, result);
      } else {
        wave.scalars[operands[0].first] = result;
      }
    }
  }
};

template <typename F>
Handler Scalar(F /*function*/) {
  return OnScalars<F>::Run;
}

// Sets SCC as most logic does.
template <typename T>
T NotZero(bool& scc, T x) {
  scc = x != 0;
  return x;
}

template <typename T, typename Logic>
void AddLogic(ScalarTable& table, const char* name, Logic /*logic*/) {
  table[absl::StrCat("s_", name, "_b", 8 * sizeof(T))] = Scalar(
      [](bool& scc, T a, T b) { return NotZero<T>(scc, Logic()(a, b)); });
  if constexpr (sizeof(T) == 8) {
    table[absl::StrCat("s_", name, "_saveexec_b64")] =
        [](const Instruction& instruction, Wave& wave) {
          const uint64_t saved = wave.exec();
          const uint64_t lanes =
              Logic()(wave.Scalar<T>(instruction.operands[1]), saved);
          wave.SetPair(instruction.operands[0].first, saved);
          wave.SetPair(kExec, NotZero(wave.condition, lanes));
        };
  }
}

template <typename T>
void AddBitwise(ScalarTable& table) {
  constexpr uint32_t kBits = 8 * sizeof(T);
  const auto add = [&](const char* name, auto function) {
    table[absl::StrCat("s_", name, "_b", kBits)] = Scalar(function);
  };
  add("mov", [](bool&, T a) { return a; });
  add("not", [](bool& scc, T a) { return NotZero<T>(scc, ~a); });
  add("cselect", [](bool& scc, T a, T b) { return scc ? a : b; });
  add("lshl", [](bool& scc, T a, uint32_t n) {
    return NotZero<T>(scc, a << n % kBits);
  });
  add("lshr", [](bool& scc, T a, uint32_t n) {
    return NotZero<T>(scc, a >> n % kBits);
  });
  add("bitcmp0",
      [](bool& scc, T a, uint32_t n) { scc = (a >> n % kBits & 1) == 0; });
  add("bitcmp1",
      [](bool& scc, T a, uint32_t n) { scc = (a >> n % kBits & 1) == 1; });
  add("bcnt1_i32",
      [](bool& scc, T a) { return NotZero(scc, std::popcount(a)); });
  add("ff1_i32", [](bool&, T a) { return a == 0 ? -1 : std::countr_zero(a); });
  add("flbit_i32",
      [](bool&, T a) { return a == 0 ? -1 : std::countl_zero(a); });
  AddLogic<T>(table, "and", std::bit_and());
  AddLogic<T>(table, "or", std::bit_or());
  AddLogic<T>(table, "xor", std::bit_xor());
  AddLogic<T>(table, "andn2", [](T a, T b) { return a & ~b; });
  AddLogic<T>(table, "orn2", [](T a, T b) { return a | ~b; });
  AddLogic<T>(table, "nor", [](T a, T b) { return ~(a | b); });
  AddLogic<T>(table, "xnor", [](T a, T b) { return ~(a ^ b); });
}

template <typename T>
void AddComparisons(ScalarTable& table, const char* type) {
  const auto add = [&]<typename Compare>(const char* name, Compare) {
    table[absl::StrCat("s_cmp_", name, "_", type)] =
        Scalar([](bool& scc, T a, T b) { scc = Compare()(a, b); });
  };
  add("eq", std::equal_to());
  add("lg", std::not_equal_to());
  add("lt", std::less());
  add("le", std::less_equal());
  add("gt", std::greater());
  add("ge", std::greater_equal());
  table[absl::StrCat("s_min_", type)] = Scalar([](bool& scc, T a, T b) {
    scc = a < b;
    return scc ? a : b;
  });
  table[absl::StrCat("s_max_", type)] = Scalar([](bool& scc, T a, T b) {
    scc = a >= b;
    return scc ? a : b;
  });
}

// The low word of a sum. SCC says that it is not the whole.
template <typename T>
T LowWord(bool& scc, int64_t exact) {
  scc = static_cast<T>(exact) != exact;
  return static_cast<T>(exact);
}

void AddArithmetic(ScalarTable& table) {
  using U = uint32_t;
  using I = int32_t;
  table.insert({
      {"s_add_u32", Scalar([](bool& scc, U a, U b) {
         return LowWord<U>(scc, int64_t{a} + b);
       })},
      {"s_sub_u32", Scalar([](bool& scc, U a, U b) {
         return LowWord<U>(scc, int64_t{a} - b);
       })},
      {"s_add_i32", Scalar([](bool& scc, I a, I b) {
         return LowWord<I>(scc, int64_t{a} + b);
       })},
      {"s_sub_i32", Scalar([](bool& scc, I a, I b) {
         return LowWord<I>(scc, int64_t{a} - b);
       })},
      {"s_addc_u32", Scalar([](bool& scc, U a, U b) {
         return LowWord<U>(scc, int64_t{a} + b + int64_t{scc});
       })},
      {"s_subb_u32", Scalar([](bool& scc, U a, U b) {
         return LowWord<U>(scc, int64_t{a} - b - int64_t{scc});
       })},
      {"s_mul_i32", Scalar([](bool&, U a, U b) { return a * b; })},
      {"s_mul_hi_u32",
       Scalar([](bool&, U a, U b) { return HighProduct(a, b); })},
      {"s_ashr_i32",
       Scalar([](bool& scc, I a, U n) { return NotZero(scc, a >> n % 32); })},
      {"s_brev_b32", Scalar([](bool&, U a) { return Reversed(a); })},
      {"s_sext_i32_i16", Scalar([](bool&, int16_t a) { return I{a}; })},
      {"s_bfe_u32", Scalar([](bool& scc, U a, U b) {
         return NotZero(scc, Field(a, b % 32, b >> 16 & 63));
       })},
  });
}

template <typename Taken>
Handler Branch(Taken /*taken*/) {
  return [](const Instruction& instruction, Wave& wave) {
    if (Taken()(wave)) wave.next = instruction.offsets[0];
  };
}

void AddControl(ScalarTable& table) {
  // Results are there at once, so a missing wait would go unseen.
  const Handler nothing = [](const Instruction&, Wave&) {};
  table.insert({
      {"s_nop", nothing},
      {"s_waitcnt", nothing},
      {"s_branch", Branch([](const Wave&) { return true; })},
      {"s_cbranch_scc0",
       Branch([](const Wave& wave) { return !wave.condition; })},
      {"s_cbranch_scc1",
       Branch([](const Wave& wave) { return wave.condition; })},
      {"s_cbranch_vccz",
       Branch([](const Wave& wave) { return wave.Pair(kVcc) == 0; })},
      {"s_cbranch_vccnz",
       Branch([](const Wave& wave) { return wave.Pair(kVcc) != 0; })},
      {"s_cbranch_execz",
       Branch([](const Wave& wave) { return wave.exec() == 0; })},
      {"s_cbranch_execnz",
       Branch([](const Wave& wave) { return wave.exec() != 0; })},
  });
  table["s_barrier"] = [](const Instruction&, Wave& wave) {
    wave.state = Wave::State::kAtBarrier;
  };
  table["s_endpgm"] = [](const Instruction&, Wave& wave) {
    wave.state = Wave::State::kEnded;
  };
  // A branch that is too long for 16 bits.
  table["s_setpc_b64"] = [](const Instruction& instruction, Wave& wave) {
    const Program& program = wave.launch.program;
    const uint64_t target = wave.Pair(instruction.operands[0].first) -
                            std::bit_cast<uint64_t>(program.segments.data());
    const auto before = std::ranges::find(program.instructions, target,
                                          &Instruction::next_address);
    if (before == program.instructions.end())
      wave.Fail(instruction, "it leaves the kernel");
    wave.next = before - program.instructions.begin() + 1;
  };
  table["s_bitset0_b32"] = [](const Instruction& instruction, Wave& wave) {
    const auto bit = wave.Scalar<uint32_t>(instruction.operands[1]);
    wave.scalars[instruction.operands[0].first] &= ~(1U << bit % 32);
  };
  table["s_getpc_b64"] = [](const Instruction& instruction, Wave& wave) {
    const std::byte* const next =
        &wave.launch.program.segments[instruction.next_address];
    wave.SetPair(instruction.operands[0].first, std::bit_cast<uint64_t>(next));
  };
}

// One with a constant of 16 bits is the ordinary instruction, once that is
// widened. Returns the ordinary one's name.
std::string WithoutShortConstant(std::string name, Instruction& instruction) {
  const size_t k = name.find("k_");
  if (k != std::strlen("s_mov")) return name;
  auto& operands = instruction.operands;
  if (absl::EndsWith(name, "i32"))
    operands[1].as_word = static_cast<int16_t>(operands[1].as_word);
  if (name == "s_movk_i32") return "s_mov_b32";
  if (!absl::StartsWith(name, "s_cmpk")) operands[2] = operands[0];
  return name.erase(k, 1);
}

}  // namespace

Handler FindScalar(const std::string& name, Instruction& instruction) {
  static const ScalarTable* const kTable = [] {
    auto* const table = new ScalarTable;
    AddBitwise<uint32_t>(*table);
    AddBitwise<uint64_t>(*table);
    AddComparisons<int32_t>(*table, "i32");
    AddComparisons<uint32_t>(*table, "u32");
    AddComparisons<uint64_t>(*table, "u64");
    AddArithmetic(*table);
    AddControl(*table);
    return table;
  }();
  const auto found = kTable->find(WithoutShortConstant(name, instruction));
  return found == kTable->end() ? nullptr : found->second;
}

}  // namespace gammad::drivers::cdna
