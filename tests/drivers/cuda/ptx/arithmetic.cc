#include "tests/drivers/cuda/ptx/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "tests/drivers/common/fastest.h"
#include "tests/drivers/cuda/ptx/lanewise.h"
#include "tests/drivers/cuda/ptx/warp.h"

namespace gammad::drivers::ptx {
namespace {

class OperationTable {
 public:
  // The types that the lambda `f` takes and gives are the instruction's.
  template <typename F>
  void Add(absl::string_view opcode, F /*f*/) {
    Add<Lanewise<F>::Run, F>(opcode);
  }

  template <Handler kHandler, typename F>
  void Add(absl::string_view opcode) {
    Insert(opcode, Fastest<kHandler>(), Lanewise<F>::kResult,
           Lanewise<F>::kInputs);
  }

  // For an instruction that does the same to the bits of several types.
  template <typename F>
  void Add(absl::string_view stem, std::span<const std::string> types, F f) {
    for (const std::string& type : types) Add(absl::StrCat(stem, type), f);
  }

  const Operation* Find(absl::string_view opcode) const {
    const auto found = operations_.find(opcode);
    return found == operations_.end() ? nullptr : &found->second;
  }

 private:
  [[gnu::noinline]] void Insert(absl::string_view opcode, Handler run,
                                Width result, std::span<const Width> inputs) {
    operations_[opcode] = {run, result, {inputs.begin(), inputs.end()}};
  }

  absl::flat_hash_map<std::string, Operation> operations_;
};

template <typename T>
constexpr uint32_t kBits = 8 * sizeof(T);

// Such as ".s32".
template <typename T>
std::string Suffix() {
  return absl::StrCat(std::is_floating_point_v<T> ? ".f"
                      : std::is_signed_v<T>       ? ".s"
                                                  : ".u",
                      kBits<T>);
}

// Only the input that is chosen need have been written.
template <typename F>
void Select(const Instruction& instruction, Warp& warp) {
  Lanewise<F>::Run(instruction, warp);
  LaneMask& unwritten = warp.unwritten[instruction.result];
  if ((unwritten & warp.active) == 0) return;
  const auto [yes, no, condition, unused] = instruction.inputs;
  const LaneMask holds = warp.registers[condition].Holds();
  unwritten = warp.unwritten[condition] | (warp.unwritten[yes] & holds) |
              (warp.unwritten[no] & ~holds);
}

// One written input decides an `or` if it is true, and an `and` if it is false.
template <typename F, bool kDecisive>
void ShortCircuit(const Instruction& instruction, Warp& warp) {
  Lanewise<F>::Run(instruction, warp);
  LaneMask& unwritten = warp.unwritten[instruction.result];
  if ((unwritten & warp.active) == 0) return;
  for (const Slot input : {instruction.inputs[0], instruction.inputs[1]}) {
    const LaneMask holds = warp.registers[input].Holds();
    unwritten &= warp.unwritten[input] | (kDecisive ? ~holds : holds);
  }
}

void AddPredicates(OperationTable& table) {
  const auto both = [](bool a, bool b) -> bool { return a & b; };
  const auto either = [](bool a, bool b) -> bool { return a | b; };
  using Both = decltype(both);
  using Either = decltype(either);
  table.Add<ShortCircuit<Both, false>, Both>("and.pred");
  table.Add<ShortCircuit<Either, true>, Either>("or.pred");
  table.Add("xor.pred", [](bool a, bool b) { return a != b; });
  table.Add("not.pred", [](bool a) { return !a; });
}

template <typename T>
void AddOrder(OperationTable& table) {
  const std::string type = Suffix<T>();
  table.Add("setp.lt" + type, [](T a, T b) { return a < b; });
  table.Add("setp.le" + type, [](T a, T b) { return a <= b; });
  table.Add("setp.gt" + type, [](T a, T b) { return a > b; });
  table.Add("setp.ge" + type, [](T a, T b) { return a >= b; });
}

// Division by zero is unspecified, and must not trap in a lane that is idle.
template <typename T>
T Quotient(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  if (std::cmp_equal(b, -1)) return -static_cast<uint64_t>(a);
  return a / b;
}

// What depends on whether T has a sign.
template <typename T>
void AddInteger(OperationTable& table) {
  const std::string type = Suffix<T>();
  AddOrder<T>(table);
  table.Add("min" + type, [](T a, T b) -> T { return a < b ? a : b; });
  table.Add("max" + type, [](T a, T b) -> T { return a > b ? a : b; });
  table.Add("div" + type, [](T a, T b) { return Quotient(a, b); });
  table.Add("rem" + type, [](T a, T b) -> T {
    return a - static_cast<uint64_t>(Quotient(a, b)) * b;
  });
  const auto shift = [](T a, uint32_t n) -> T {
    if constexpr (std::is_signed_v<T>) {
      return a >> std::min(n, kBits<T> - 1);
    } else {
      const Lane<T> count = n;
      return count < kBits<T> ? a >> count : 0;
    }
  };
  table.Add("shr" + type, shift);
  if constexpr (std::is_signed_v<T>) {
    table.Add("abs" + type, [](T a) -> T {
      return a < 0 ? -static_cast<std::make_unsigned_t<T>>(a) : a;
    });
  } else {
    table.Add(absl::StrCat("shr.b", kBits<T>), shift);
  }
}

// What does not, for an unsigned T.
template <typename T>
void AddBits(OperationTable& table) {
  // Promotion to int could overflow.
  using U = std::common_type_t<T, uint32_t>;
  const std::string bits = absl::StrCat(".b", kBits<T>);
  const std::string all[] = {Suffix<T>(), Suffix<std::make_signed_t<T>>(), bits,
                             absl::StrCat(".f", kBits<T>)};
  const std::span numbers(all, 2);
  const std::span integers(all, 3);
  table.Add("add", numbers, [](T a, T b) -> T { return a + b; });
  table.Add("sub", numbers, [](T a, T b) -> T { return a - b; });
  table.Add("mul.lo", numbers, [](T a, T b) -> T { return U{a} * b; });
  table.Add("mad.lo", numbers, [](T a, T b, T c) -> T { return U{a} * b + c; });
  table.Add("neg" + all[1], [](T a) -> T { return -a; });
  table.Add("setp.eq", integers, [](T a, T b) { return a == b; });
  table.Add("setp.ne", integers, [](T a, T b) { return a != b; });
  table.Add("and" + bits, [](T a, T b) -> T { return a & b; });
  table.Add("or" + bits, [](T a, T b) -> T { return a | b; });
  table.Add("xor" + bits, [](T a, T b) -> T { return a ^ b; });
  table.Add("not" + bits, [](T a) -> T { return ~a; });
  table.Add("shl" + bits, [](T a, uint32_t n) -> T {
    const U count = n;
    return count < kBits<T> ? U{a} << count : 0;
  });
  const auto choose = [](T yes, T no, bool holds) { return holds ? yes : no; };
  for (const std::string& type : all)
    table.Add<Select<decltype(choose)>, decltype(choose)>("selp" + type);
}

template <typename T>
T LowBits(uint32_t count) {
  return count < kBits<T> ? (T{1} << count) - 1 : ~T{0};
}

template <typename T>
void AddBitFields(OperationTable& table) {
  const std::string bits = absl::StrCat(".b", kBits<T>);
  table.Add("popc" + bits, [](T a) { return std::popcount(a); });
  table.Add("clz" + bits, [](T a) { return std::countl_zero(a); });
  table.Add("bfe" + Suffix<T>(), [](T a, uint8_t at, uint8_t size) -> T {
    return at < kBits<T> ? a >> at & LowBits<T>(size) : 0;
  });
  table.Add("bfi" + bits, [](T field, T a, uint8_t at, uint8_t size) -> T {
    if (at >= kBits<T>) return a;
    const T mask = LowBits<T>(size) << at;
    return (a & ~mask) | (field << at & mask);
  });
}

// `Wide` has twice the bits of T.
template <typename T, typename Wide>
void AddWideProducts(OperationTable& table) {
  table.Add("mul.hi" + Suffix<T>(), [](T a, T b) {
    return static_cast<T>(Wide{a} * Wide{b} >> kBits<T>);
  });
  if constexpr (sizeof(T) < 8)
    table.Add("mul.wide" + Suffix<T>(), [](T a, T b) { return Wide{a} * b; });
}

uint64_t Pair(uint32_t low, uint32_t high) {
  return uint64_t{high} << 32 | low;
}

uint32_t Permute(uint32_t low, uint32_t high, uint32_t selectors) {
  uint32_t result = 0;
  for (int at = 0; at < 32; at += 8, selectors >>= 4) {
    uint32_t byte = Pair(low, high) >> 8 * (selectors & 7) & 0xFF;
    if ((selectors & 8) != 0) byte = byte < 0x80 ? 0 : 0xFF;
    result |= byte << at;
  }
  return result;
}

void AddPairs(OperationTable& table) {
  using U = uint32_t;
  table.Add("mov.b64 pack", [](U low, U high) { return Pair(low, high); });
  table.Add("mov.b64 low", [](uint64_t a) -> U { return a; });
  table.Add("mov.b64 high", [](uint64_t a) -> U { return a >> 32; });
  table.Add("mov.b32 pack", [](uint16_t a, U b) -> U { return b << 16 | a; });
  table.Add("mov.b32 low", [](U a) -> uint16_t { return a; });
  table.Add("mov.b32 high", [](U a) -> uint16_t { return a >> 16; });
  // In two steps, since a shift by 32 is undefined.
  table.Add("shf.r.wrap.b32", [](U low, U high, U n) {
    return low >> (n & 31) | high << 1 << (~n & 31);
  });
  table.Add("shf.l.wrap.b32", [](U low, U high, U n) {
    return high << (n & 31) | low >> 1 >> (~n & 31);
  });
  table.Add("prmt.b32", [](U a, U b, U c) { return Permute(a, b, c); });
}

// A NaN loses to a number, and -0 is less than +0.
template <typename T>
T Least(T a, T b) {
  const bool second =
      std::isnan(a) || b < a || (a == b && std::copysign(T{1}, b) < 0);
  return second ? b : a;
}

template <typename T>
void AddFloat(OperationTable& table) {
  const std::string type = Suffix<T>();
  // A GPU may fuse those with no rounding named. Other tests see that gammad's
  // kernels have none.
  const std::string plain[] = {".rn" + type, type};
  table.Add("add", plain, [](T a, T b) { return a + b; });
  table.Add("sub", plain, [](T a, T b) { return a - b; });
  table.Add("mul", plain, [](T a, T b) { return a * b; });
  table.Add("fma.rn" + type, [](T a, T b, T c) { return std::fma(a, b, c); });
  table.Add("div.rn" + type, [](T a, T b) { return a / b; });
  table.Add("rcp.rn" + type, [](T a) { return 1 / a; });
  table.Add("sqrt.rn" + type, [](T a) { return std::sqrt(a); });
  table.Add("neg" + type, [](T a) { return -a; });
  table.Add("abs" + type, [](T a) { return std::abs(a); });
  table.Add("copysign" + type, [](T a, T b) { return std::copysign(b, a); });
  table.Add("min" + type, [](T a, T b) { return Least(a, b); });
  table.Add("max" + type, [](T a, T b) { return -Least(-a, -b); });
  AddOrder<T>(table);
  table.Add("setp.eq" + type, [](T a, T b) { return a == b; });
  table.Add("setp.ne" + type, [](T a, T b) { return a < b || a > b; });
  table.Add("setp.equ" + type, [](T a, T b) { return !(a < b || a > b); });
  table.Add("setp.neu" + type, [](T a, T b) { return a != b; });
  table.Add("setp.ltu" + type, [](T a, T b) { return !(a >= b); });
  table.Add("setp.leu" + type, [](T a, T b) { return !(a > b); });
  table.Add("setp.gtu" + type, [](T a, T b) { return !(a <= b); });
  table.Add("setp.geu" + type, [](T a, T b) { return !(a < b); });
  table.Add("setp.nan" + type, [](T a, T b) { return std::isunordered(a, b); });
  table.Add("setp.num" + type,
            [](T a, T b) { return !std::isunordered(a, b); });
}

template <typename From>
void AddConversionsFrom(OperationTable& table) {
  const std::string from = Suffix<From>();
  const std::string narrow[] = {".u32" + from, ".s32" + from};
  const std::string wide[] = {".u64" + from, ".s64" + from};
  table.Add("cvt.u16" + from, [](From a) { return static_cast<uint16_t>(a); });
  table.Add("cvt.s16" + from, [](From a) { return static_cast<int16_t>(a); });
  table.Add("cvt", narrow, [](From a) { return static_cast<uint32_t>(a); });
  table.Add("cvt", wide, [](From a) { return static_cast<uint64_t>(a); });
  table.Add("cvt.rn.f32" + from, [](From a) { return static_cast<float>(a); });
  table.Add("cvt.rn.f64" + from, [](From a) { return static_cast<double>(a); });
}

// For a whole number. PTX saturates, and gives only the top bit for a NaN.
template <typename To>
To Saturate(double whole) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::is_integral_v<To>) {
    if (std::isnan(whole)) return static_cast<To>(1ULL << (kBits<To> - 1));
    if (whole <= static_cast<double>(Limits::min())) return Limits::min();
    if (whole >= static_cast<double>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(whole);
}

template <typename To>
void AddRoundingsTo(OperationTable& table) {
  const std::string types = Suffix<To>() + ".f64";
  table.Add("cvt.rni" + types,
            [](double a) { return Saturate<To>(std::nearbyint(a)); });
  table.Add("cvt.rzi" + types,
            [](double a) { return Saturate<To>(std::trunc(a)); });
  table.Add("cvt.rmi" + types,
            [](double a) { return Saturate<To>(std::floor(a)); });
  table.Add("cvt.rpi" + types,
            [](double a) { return Saturate<To>(std::ceil(a)); });
}

constexpr uint16_t kShortNan = 0x7FFF;

// Drops `count` bits, rounding to the nearest and ties to even.
uint32_t RoundOff(uint32_t bits, int count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

uint16_t ToF16(float x) {
  if (std::isnan(x)) return kShortNan;
  const uint32_t sign = std::signbit(x) ? 0x8000 : 0;
  const float size = std::min(std::abs(x), 0x1p16F);
  if (size < 0x1p-14F)
    return sign | static_cast<uint32_t>(std::nearbyint(size * 0x1p24F));
  // The factor moves the exponent from one bias to the other.
  return sign | RoundOff(std::bit_cast<uint32_t>(size * 0x1p-112F), 13);
}

float FromF16(uint16_t bits) {
  const uint32_t rest = (bits & 0x7FFFU) << 13;
  const float size = rest >= 0x7C00U << 13
                         ? std::bit_cast<float>(rest | 0x7F800000)
                         : std::bit_cast<float>(rest) * 0x1p112F;
  return bits < 0x8000 ? size : -size;
}

void AddFloatConversions(OperationTable& table) {
  table.Add("flush f32", [](uint32_t a) {
    return (a & 0x7F800000) == 0 ? a & 0x80000000 : a;
  });
  table.Add("cvt.f64.f32", [](float a) -> double { return a; });
  table.Add("cvt.rn.f32.f64", [](double a) { return static_cast<float>(a); });
  table.Add("cvt.rn.f16.f32", [](float a) { return ToF16(a); });
  table.Add("cvt.f32.f16", [](uint16_t a) { return FromF16(a); });
  table.Add("cvt.rn.bf16.f32", [](float a) -> uint16_t {
    return std::isnan(a) ? kShortNan : RoundOff(std::bit_cast<uint32_t>(a), 16);
  });
  table.Add("cvt.rz.bf16.f32", [](float a) -> uint16_t {
    return std::isnan(a) ? kShortNan : std::bit_cast<uint32_t>(a) >> 16;
  });
}

template <typename... Ts>
void AddIntegers(OperationTable& table) {
  (AddInteger<Ts>(table), ...);
  (AddConversionsFrom<Ts>(table), ...);
}

OperationTable AllOperations() {
  OperationTable table;
  AddPredicates(table);
  AddIntegers<uint16_t, int16_t, uint32_t, int32_t, uint64_t, int64_t>(table);
  AddConversionsFrom<uint8_t>(table);
  AddConversionsFrom<int8_t>(table);
  AddBits<uint16_t>(table);
  AddBits<uint32_t>(table);
  AddBits<uint64_t>(table);
  AddBitFields<uint32_t>(table);
  AddBitFields<uint64_t>(table);
  AddWideProducts<uint16_t, uint32_t>(table);
  AddWideProducts<int16_t, int32_t>(table);
  AddWideProducts<uint32_t, uint64_t>(table);
  AddWideProducts<int32_t, int64_t>(table);
  AddWideProducts<uint64_t, absl::uint128>(table);
  AddWideProducts<int64_t, absl::int128>(table);
  AddPairs(table);
  AddFloat<float>(table);
  AddFloat<double>(table);
  AddRoundingsTo<double>(table);
  AddRoundingsTo<uint32_t>(table);
  AddRoundingsTo<int32_t>(table);
  AddRoundingsTo<uint64_t>(table);
  AddRoundingsTo<int64_t>(table);
  AddFloatConversions(table);
  return table;
}

template <typename T>
void Blend(T* __restrict to, const T* __restrict from, LaneMask lanes) {
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    const T mask = (lanes & kLaneBits[lane]) != 0 ? ~T{0} : 0;
    to[lane] ^= (to[lane] ^ from[lane]) & mask;
  }
}

template <typename T>
void CopyActive(const Instruction& instruction, Warp& warp) {
  const Slot to = instruction.result;
  const Slot from = instruction.inputs[0];
  const LaneMask active = warp.active;
  warp.unwritten[to] ^= (warp.unwritten[to] ^ warp.unwritten[from]) & active;
  Blend(warp.registers[to].For<T>(), warp.registers[from].For<T>(), active);
}

}  // namespace

const Operation* FindOperation(absl::string_view opcode) {
  static const auto* const table = new OperationTable(AllOperations());
  return table->Find(opcode);
}

Handler CopyActiveLanes(Width width) {
  return width == Width::kWide ? Fastest<CopyActive<uint64_t>>()
                               : Fastest<CopyActive<uint32_t>>();
}

}  // namespace gammad::drivers::ptx
