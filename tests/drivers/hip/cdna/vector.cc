// The vector unit's arithmetic.
#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "tests/drivers/common/fastest.h"
#include "tests/drivers/hip/cdna/bits.h"
#include "tests/drivers/hip/cdna/floats.h"
#include "tests/drivers/hip/cdna/lanewise.h"
#include "tests/drivers/hip/cdna/operations.h"

namespace gammad::drivers::cdna {
namespace {

using VectorTable = absl::flat_hash_map<std::string, Handler>;
using U = uint32_t;
using Wide = uint64_t;

// For the common instructions, and for the rest.
template <typename F>
Handler Quick(F /*function*/) {
  return Fastest<Lanewise<F>::Run>();
}
template <typename F>
Handler Plain(F /*function*/) {
  return Lanewise<F>::Run;
}

template <typename T>
void AddComparisons(VectorTable& table, const char* type) {
  const auto add = [&]<typename Compare>(const char* name, Compare) {
    table[absl::StrCat("v_cmp_", name, "_", type)] =
        Plain([](T a, T b) { return Compare()(a, b); });
    if constexpr (std::is_floating_point_v<T>) {
      table[absl::StrCat("v_cmp_n", name, "_", type)] =
          Plain([](T a, T b) { return !Compare()(a, b); });
    }
  };
  add("eq", std::equal_to());
  add("lt", std::less());
  add("le", std::less_equal());
  add("gt", std::greater());
  add("ge", std::greater_equal());
  if constexpr (std::is_floating_point_v<T>) {
    add("lg", [](T a, T b) { return std::islessgreater(a, b); });
    table[absl::StrCat("v_cmp_u_", type)] =
        Plain([](T a, T b) { return std::isunordered(a, b); });
    table[absl::StrCat("v_cmp_o_", type)] =
        Plain([](T a, T b) { return !std::isunordered(a, b); });
  } else {
    add("ne", std::not_equal_to());
  }
}

void AddBitwise(VectorTable& table) {
  const Handler move = Quick([](U a) { return a; });
  table.insert({
      {"v_mov_b32", move},
      {"v_accvgpr_read_b32", move},
      {"v_accvgpr_write_b32", move},
      {"v_accvgpr_mov_b32", move},
      {"v_mov_b64", Quick([](Wide a) { return a; })},
      {"v_cndmask_b32",
       Quick([](U no, U yes, bool which) { return which ? yes : no; })},
      {"v_not_b32", Plain([](U a) { return ~a; })},
      {"v_and_b32", Quick([](U a, U b) { return a & b; })},
      {"v_or_b32", Quick([](U a, U b) { return a | b; })},
      {"v_xor_b32", Quick([](U a, U b) { return a ^ b; })},
      {"v_or3_b32", Plain([](U a, U b, U c) { return a | b | c; })},
      {"v_and_or_b32", Plain([](U a, U b, U c) { return (a & b) | c; })},
      {"v_bfi_b32", Plain([](U a, U b, U c) { return (a & b) | (~a & c); })},
      {"v_lshl_or_b32", Plain([](U a, U n, U c) { return a << n % 32 | c; })},
      {"v_lshlrev_b32", Quick([](U n, U a) { return a << n % 32; })},
      {"v_lshrrev_b32", Quick([](U n, U a) { return a >> n % 32; })},
      {"v_ashrrev_i32", Plain([](U n, int32_t a) { return a >> n % 32; })},
      {"v_lshlrev_b64", Plain([](U n, Wide a) { return a << n % 64; })},
      {"v_lshrrev_b64", Quick([](U n, Wide a) { return a >> n % 64; })},
      {"v_alignbit_b32", Plain([](U a, U b, U n) {
         return static_cast<U>((Wide{a} << 32 | b) >> n % 32);
       })},
      {"v_bfe_u32", Plain([](U a, U shift, U width) {
         return Field(a, shift % 32, width % 32);
       })},
      {"v_bfe_i32", Plain([](U a, U shift, U width) {
         const U sign = (1U << width % 32) / 2;
         return (Field(a, shift % 32, width % 32) ^ sign) - sign;
       })},
      {"v_lshrrev_b16", Plain([](U n, uint16_t a) { return a >> n % 16; })},
      {"v_bfrev_b32", Plain([](U a) { return Reversed(a); })},
      {"v_bcnt_u32_b32", Plain([](U a, U b) { return std::popcount(a) + b; })},
      {"v_ffbh_u32",
       Plain([](U a) { return a == 0 ? -1 : std::countl_zero(a); })},
  });
}

Carrying<U> Sum(U a, U b, bool carry) {
  const Wide sum = Wide{a} + b + Wide{carry};
  return {static_cast<U>(sum), sum >> 32 != 0};
}

Carrying<U> Difference(U a, U b, bool borrow) {
  return {a - b - U{borrow}, a < b + Wide{borrow}};
}

void AddIntegers(VectorTable& table) {
  table.insert({
      {"v_add_u32", Quick([](U a, U b) { return a + b; })},
      {"v_sub_u32", Plain([](U a, U b) { return a - b; })},
      {"v_subrev_u32", Plain([](U a, U b) { return b - a; })},
      {"v_add3_u32", Plain([](U a, U b, U c) { return a + b + c; })},
      {"v_add_co_u32", Plain([](U a, U b) { return Sum(a, b, false); })},
      {"v_addc_co_u32", Plain([](U a, U b, bool c) { return Sum(a, b, c); })},
      {"v_sub_co_u32", Plain([](U a, U b) { return Difference(a, b, false); })},
      {"v_subrev_co_u32",
       Plain([](U a, U b) { return Difference(b, a, false); })},
      {"v_subb_co_u32",
       Plain([](U a, U b, bool c) { return Difference(a, b, c); })},
      {"v_subbrev_co_u32",
       Plain([](U a, U b, bool c) { return Difference(b, a, c); })},
      {"v_lshl_add_u32",
       Plain([](U a, U n, U c) { return (a << n % 32) + c; })},
      {"v_add_lshl_u32",
       Plain([](U a, U b, U n) { return (a + b) << n % 32; })},
      {"v_lshl_add_u64",
       Quick([](Wide a, U n, Wide c) { return (a << n % 8) + c; })},
      {"v_min_u32", Plain([](U a, U b) { return std::min(a, b); })},
      {"v_max_u32", Plain([](U a, U b) { return std::max(a, b); })},
      {"v_mul_lo_u32", Quick([](U a, U b) { return a * b; })},
      {"v_mul_hi_u32", Quick([](U a, U b) { return HighProduct(a, b); })},
      {"v_mul_hi_i32", Plain([](int32_t a, int32_t b) {
         return static_cast<U>(int64_t{a} * b >> 32);
       })},
      {"v_add_u16", Plain([](U a, U b) { return Field(a + b, 0, 16); })},
      {"v_sub_u16", Plain([](U a, U b) { return Field(a - b, 0, 16); })},
      {"v_mul_lo_u16", Plain([](U a, U b) { return Field(a * b, 0, 16); })},
      {"v_mul_u32_u24",
       Plain([](U a, U b) { return Field(a, 0, 24) * Field(b, 0, 24); })},
      {"v_mad_u32_u24", Plain([](U a, U b, U c) {
         return Field(a, 0, 24) * Field(b, 0, 24) + c;
       })},
      {"v_mad_u64_u32", Quick([](U a, U b, Wide c) {
         const Wide sum = Wide{a} * b + c;
         return Carrying<Wide>{sum, sum < c};
       })},
  });
}

void AddFloats(VectorTable& table) {
  const Handler fused =
      Quick([](double a, double b, double c) { return std::fma(a, b, c); });
  table.insert({
      {"v_add_f64", Quick([](double a, double b) { return a + b; })},
      {"v_add_f64 clamp", Plain([](double a, double b) {
         return a + b > 0 ? std::min(a + b, 1.0) : 0.0;
       })},
      {"v_mul_f64", Quick([](double a, double b) { return a * b; })},
      {"v_fma_f64", fused},
      {"v_fmac_f64", fused},
      {"v_min_f64", Quick([](double a, double b) { return Least(a, b); })},
      {"v_max_f64", Quick([](double a, double b) { return -Least(-a, -b); })},
      {"v_floor_f64", Quick([](double a) { return std::floor(a); })},
      {"v_trunc_f64", Plain([](double a) { return std::trunc(a); })},
      {"v_ldexp_f64", Plain([](double a, int32_t n) {
         return n == 0 ? a : std::ldexp(a, n);
       })},
      {"v_cmp_class_f64",
       Plain([](double a, U classes) { return IsOfClass(a, classes); })},
      {"v_cmp_class_f32",
       Plain([](float a, U classes) { return IsOfClass(a, classes); })},
      {"v_rcp_f64", Plain([](double a) { return Reciprocal(a); })},
      {"v_rsq_f64", Plain([](double a) { return Coarse(1 / std::sqrt(a)); })},
      {"v_div_scale_f64", Plain([](double x, double b, double a) {
         return DivideScale(x, b, a);
       })},
      {"v_div_fmas_f64", Quick([](double a, double b, double c, bool s) {
         return DivideFused(a, b, c, s);
       })},
      {"v_div_fixup_f64", Plain([](double q, double b, double a) {
         return DivideFixUp(q, b, a);
       })},
      {"v_cvt_f64_u32", Quick([](U a) { return static_cast<double>(a); })},
      {"v_cvt_f64_i32",
       Plain([](int32_t a) { return static_cast<double>(a); })},
      {"v_cvt_f64_f32", Plain([](float a) { return double{a}; })},
      {"v_cvt_f32_f64", Plain([](double a) { return static_cast<float>(a); })},
      {"v_cvt_u32_f64", Plain([](double a) { return Saturated<U>(a); })},
      {"v_cvt_i32_f64", Plain([](double a) { return Saturated<int32_t>(a); })},
      {"v_cvt_f16_f32", Plain([](float a) { return HalfOf(a); })},
      {"v_cvt_f32_f16", Plain([](U a) { return FromHalf(a); })},
      // These divide whole numbers.
      {"v_cvt_f32_u32", Plain([](U a) { return static_cast<float>(a); })},
      {"v_cvt_u32_f32", Plain([](float a) { return Saturated<U>(a); })},
      {"v_rcp_iflag_f32", Plain([](float a) { return 1 / a; })},
      {"v_trunc_f32", Plain([](float a) { return std::trunc(a); })},
      {"v_mul_f32", Plain([](float a, float b) { return a * b; })},
      {"v_mad_f32", Plain([](float a, float b, float c) { return a * b + c; })},
      {"v_fma_f32",
       Plain([](float a, float b, float c) { return std::fma(a, b, c); })},
  });
}

// Adds to each lane the bits of a half of a mask that are below its own.
template <uint32_t kShift>
void CountLanesBelow(const Instruction& instruction, Wave& wave) {
  const Source<U> mask(instruction, 1, true, wave);
  const Source<U> start(instruction, 2, false, wave);
  U counts[kLanes];
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    const auto below = static_cast<U>(((Wide{1} << lane) - 1) >> kShift);
    counts[lane] =
        std::popcount(mask.lanes()[lane] & below) + start.lanes()[lane];
  }
  Write(instruction, wave, counts);
}

// Takes a half of each source, as op_sel chooses.
void MoveHalves(const Instruction& instruction, Wave& wave) {
  const Source<Wide> low(instruction, 1, true, wave);
  const Source<Wide> high(instruction, 2, false, wave);
  Wide pairs[kLanes];
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    pairs[lane] =
        high.lanes()[lane] >> 32 * instruction.offsets[1] << 32 |
        static_cast<U>(low.lanes()[lane] >> 32 * instruction.offsets[0]);
  }
  Write(instruction, wave, pairs);
}

void AddAcrossLanes(VectorTable& table) {
  table["v_mbcnt_lo_u32_b32"] = CountLanesBelow<0>;
  table["v_mbcnt_hi_u32_b32"] = CountLanesBelow<32>;
  table["v_pk_mov_b32"] = MoveHalves;
  table["v_swap_b32"] = [](const Instruction& instruction, Wave& wave) {
    const auto& operands = instruction.operands;
    ForEachLane(wave.exec(), [&](int lane) {
      std::swap(wave.vectors[operands[0].first][lane],
                wave.vectors[operands[1].first][lane]);
    });
  };
  table["v_readlane_b32"] = [](const Instruction& instruction, Wave& wave) {
    const auto& operands = instruction.operands;
    wave.scalars[operands[0].first] =
        wave.vectors[operands[1].first][wave.Scalar<U>(operands[2]) % kLanes];
  };
  table["v_writelane_b32"] = [](const Instruction& instruction, Wave& wave) {
    const auto& operands = instruction.operands;
    wave.vectors[operands[0].first][wave.Scalar<U>(operands[2]) % kLanes] =
        wave.Scalar<U>(operands[1]);
  };
  table["v_readfirstlane_b32"] = [](const Instruction& instruction,
                                    Wave& wave) {
    const auto& operands = instruction.operands;
    wave.scalars[operands[0].first] =
        wave.vectors[operands[1].first][std::countr_zero(wave.exec()) % kLanes];
  };
}

}  // namespace

Handler FindVector(const std::string& name, Instruction& instruction) {
  static const VectorTable* const kTable = [] {
    auto* const table = new VectorTable;
    AddComparisons<int16_t>(*table, "i16");
    AddComparisons<uint16_t>(*table, "u16");
    AddComparisons<int32_t>(*table, "i32");
    AddComparisons<uint32_t>(*table, "u32");
    AddComparisons<int64_t>(*table, "i64");
    AddComparisons<uint64_t>(*table, "u64");
    AddComparisons<float>(*table, "f32");
    AddComparisons<double>(*table, "f64");
    AddBitwise(*table);
    AddIntegers(*table);
    AddFloats(*table);
    AddAcrossLanes(*table);
    return table;
  }();
  if (name == "v_fmac_f64") instruction.operands[3] = instruction.operands[0];
  if (name == "v_div_fmas_f64")
    instruction.operands[4] = {Operand::Kind::kScalar, kVcc, 2};
  const auto found = kTable->find(name);
  return found == kTable->end() ? nullptr : found->second;
}

}  // namespace gammad::drivers::cdna
