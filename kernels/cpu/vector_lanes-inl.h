// Many lanes: the operations of arithmetic/scalar_lanes-inl.h on Highway
// vectors, for targets with a fused multiply-add. A value is kWays vectors, so
// that the long dependency chains of Philox and the polynomials overlap.

namespace hn = hwy::HWY_NAMESPACE;

#undef GAMMAD_AVX512
#define GAMMAD_AVX512 (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3)

using TagF64 = hn::ScalableTag<double>;
using TagU64 = hn::ScalableTag<uint64_t>;
using TagU32 = hn::ScalableTag<uint32_t>;
using TagI64 = hn::ScalableTag<int64_t>;
using TagF32 = hn::Rebind<float, TagF64>;

constexpr uint32_t kWays = 2;
constexpr uint32_t kVectorLanes = hn::MaxLanes(TagF64());
constexpr uint32_t kLanes = kWays * kVectorLanes;

// The constructors from scalars are implicit so that formulas read as they do
// for one lane.
// NOLINTBEGIN(google-explicit-constructor)
struct Mask {
  GAMMAD_FN Mask(hn::Mask<TagF64> a, hn::Mask<TagF64> b) : a(a), b(b) {}
  GAMMAD_FN Mask(bool set)
      : a(hn::FirstN(TagF64(), set ? kVectorLanes : 0)), b(a) {}
  hn::Mask<TagF64> a, b;
};

template <typename Tag>
struct Lanes {
  GAMMAD_FN Lanes(hn::Vec<Tag> a, hn::Vec<Tag> b) : a(a), b(b) {}
  GAMMAD_FN Lanes(hn::TFromD<Tag> x) : a(hn::Set(Tag(), x)), b(a) {}
  hn::Vec<Tag> a, b;
};
// NOLINTEND(google-explicit-constructor)

using F64 = Lanes<TagF64>;
using U64 = Lanes<TagU64>;
// The lower half of each 64-bit lane. The upper half holds anything.
using U32 = Lanes<TagU32>;

#define GAMMAD_BINARY(Result, name, Operand, op) \
  GAMMAD_FN Result name(Operand x, Operand y) {  \
    return {hn::op(x.a, y.a), hn::op(x.b, y.b)}; \
  }
GAMMAD_BINARY(F64, operator+, F64, Add)
GAMMAD_BINARY(F64, operator-, F64, Sub)
GAMMAD_BINARY(F64, operator*, F64, Mul)
GAMMAD_BINARY(F64, operator/, F64, Div)
GAMMAD_BINARY(F64, Min, F64, Min)
GAMMAD_BINARY(F64, Max, F64, Max)
GAMMAD_BINARY(Mask, operator<, F64, Lt)
GAMMAD_BINARY(Mask, operator>, F64, Gt)
GAMMAD_BINARY(Mask, operator>=, F64, Ge)
GAMMAD_BINARY(Mask, operator==, F64, Eq)
GAMMAD_BINARY(U64, operator+, U64, Add)
GAMMAD_BINARY(U32, operator+, U32, Add)
GAMMAD_BINARY(U64, operator-, U64, Sub)
GAMMAD_BINARY(U64, operator&, U64, And)
GAMMAD_BINARY(U64, operator|, U64, Or)
GAMMAD_BINARY(U64, MulWide, U32, MulEven)
GAMMAD_BINARY(Mask, And, Mask, And)
GAMMAD_BINARY(Mask, Or, Mask, Or)
#undef GAMMAD_BINARY

template <typename To, typename From>
GAMMAD_FN Lanes<To> Cast(Lanes<From> x) {
  return {hn::BitCast(To(), x.a), hn::BitCast(To(), x.b)};
}
GAMMAD_FN U64 Bits(F64 x) { return Cast<TagU64>(x); }
GAMMAD_FN F64 FromBits(U64 x) { return Cast<TagF64>(x); }

GAMMAD_FN U64 operator<<(U64 x, int n) {
  return {hn::ShiftLeftSame(x.a, n), hn::ShiftLeftSame(x.b, n)};
}
GAMMAD_FN U64 operator>>(U64 x, int n) {
  return {hn::ShiftRightSame(x.a, n), hn::ShiftRightSame(x.b, n)};
}

GAMMAD_FN F64 operator-(F64 x) { return {hn::Neg(x.a), hn::Neg(x.b)}; }
GAMMAD_FN F64 Abs(F64 x) { return {hn::Abs(x.a), hn::Abs(x.b)}; }
GAMMAD_FN F64 RoundDown(F64 x) { return {hn::Floor(x.a), hn::Floor(x.b)}; }
GAMMAD_FN F64 Sqrt(F64 x) { return {hn::Sqrt(x.a), hn::Sqrt(x.b)}; }
GAMMAD_FN F64 Fma(F64 x, F64 y, F64 z) {
  return {hn::MulAdd(x.a, y.a, z.a), hn::MulAdd(x.b, y.b, z.b)};
}
GAMMAD_FN F64 RoundToF32(F64 x) {
  return {hn::PromoteTo(TagF64(), hn::DemoteTo(TagF32(), x.a)),
          hn::PromoteTo(TagF64(), hn::DemoteTo(TagF32(), x.b))};
}

GAMMAD_FN Mask Not(Mask m) { return {hn::Not(m.a), hn::Not(m.b)}; }
GAMMAD_FN bool Any(Mask m) { return !hn::AllFalse(TagF64(), hn::Or(m.a, m.b)); }
GAMMAD_FN bool All(Mask m) { return hn::AllTrue(TagF64(), hn::And(m.a, m.b)); }
GAMMAD_FN F64 Select(Mask m, F64 yes, F64 no) {
  return {hn::IfThenElse(m.a, yes.a, no.a), hn::IfThenElse(m.b, yes.b, no.b)};
}

GAMMAD_FN U32 Low(U64 x) { return Cast<TagU32>(x); }
GAMMAD_FN U32 High(U64 x) {
  const U32 halves = Low(x);
  return {hn::Shuffle2301(halves.a), hn::Shuffle2301(halves.b)};
}
GAMMAD_FN U64 Join(U32 high, U32 low) {
#if GAMMAD_AVX512
  return {
      {_mm512_mask_shuffle_epi32(low.a.raw, 0xAAAA, high.a.raw, _MM_PERM_CDAB)},
      {_mm512_mask_shuffle_epi32(low.b.raw, 0xAAAA, high.b.raw,
                                 _MM_PERM_CDAB)}};
#else
  return Cast<TagU64>(U32{hn::OddEven(hn::Shuffle2301(high.a), low.a),
                          hn::OddEven(hn::Shuffle2301(high.b), low.b)});
#endif
}
GAMMAD_FN U32 Xor3(U32 x, U32 y, U32 z) {
  return {hn::Xor3(x.a, y.a, z.a), hn::Xor3(x.b, y.b, z.b)};
}

GAMMAD_FN U64 WithFraction(F64 power, U64 word) {
  return Bits(power) | word >> 12;
}
GAMMAD_FN U64 NearestIndex(F64 x, uint32_t last) {
  return Bits(Min(Max(x, 0.0), static_cast<double>(last)) + 0x1p52) &
         uint64_t{last};
}
GAMMAD_FN F64 NotFarBelow(F64 x, F64 bound) { return Max(x, bound); }
GAMMAD_FN F64 SmallToF64(U64 k) {
#if GAMMAD_AVX512
  const Lanes<TagI64> whole = Cast<TagI64>(k);
  return {hn::ConvertTo(TagF64(), whole.a), hn::ConvertTo(TagF64(), whole.b)};
#else
  return FromBits(k | Bits(0x1p52)) - 0x1p52;
#endif
}
GAMMAD_FN Mask AbsBelow(F64 x, U32 high) {
  return Abs(x) < FromBits(Cast<TagU64>(high) << 32);
}

template <typename T>
GAMMAD_FN Lanes<hn::ScalableTag<T>> Lookup(const T* table, U64 index) {
  const hn::ScalableTag<T> tag;
  const Lanes<TagI64> i = Cast<TagI64>(index);
  return {hn::GatherIndex(tag, table, i.a), hn::GatherIndex(tag, table, i.b)};
}

// Memory access, which only the CPU's block loops need.

template <typename T>
GAMMAD_FN Lanes<hn::ScalableTag<T>> Load(const T* from) {
  const hn::ScalableTag<T> tag;
  return {hn::LoadU(tag, from), hn::LoadU(tag, from + kVectorLanes)};
}
// The bits of table[the bits of keys[i] & mask] for each lane i.
template <typename Entry, typename Key>
GAMMAD_FN U64 LookupAt(const Entry* table, const Key* keys, uint64_t mask) {
#if HWY_TARGET == HWY_AVX2 || GAMMAD_AVX512
  // Faster than a gather, for which g++ also makes each turn of a loop wait for
  // the turn before.
  const auto at = [&](int i) GAMMAD_INLINE {
    return reinterpret_cast<const double*>(
        table + (std::bit_cast<uint64_t>(keys[i]) & mask));
  };
  const auto four = [&](int i) GAMMAD_INLINE {
    return _mm256_blend_pd(_mm256_blend_pd(_mm256_broadcast_sd(at(i)),
                                           _mm256_broadcast_sd(at(i + 1)), 2),
                           _mm256_blend_pd(_mm256_broadcast_sd(at(i + 2)),
                                           _mm256_broadcast_sd(at(i + 3)), 8),
                           12);
  };
#if GAMMAD_AVX512
  const auto vector = [&](int i) GAMMAD_INLINE {
    return _mm512_insertf64x4(_mm512_castpd256_pd512(four(i)), four(i + 4), 1);
  };
#else
  const auto& vector = four;
#endif
  return Bits({{vector(0)}, {vector(kVectorLanes)}});
#else
  return Cast<TagU64>(Lookup(table, Cast<TagU64>(Load(keys)) & mask));
#endif
}

GAMMAD_FN void Store(F64 x, double* to) {
  hn::StoreU(x.a, TagF64(), to);
  hn::StoreU(x.b, TagF64(), to + kVectorLanes);
}
GAMMAD_FN void Store(F64 x, float* to) {
  hn::StoreU(hn::DemoteTo(TagF32(), x.a), TagF32(), to);
  hn::StoreU(hn::DemoteTo(TagF32(), x.b), TagF32(), to + kVectorLanes);
}
// For whole numbers from 0 on.
GAMMAD_FN void Store(F64 x, int64_t* to) {
#if HWY_TARGET == HWY_AVX2
  // It has no instruction for this, and Highway would take a lane at a time.
  if (HWY_LIKELY(All(x < 0x1p52))) {
    const Lanes<TagI64> whole = Cast<TagI64>(Bits(x + 0x1p52) - Bits(0x1p52));
    hn::StoreU(whole.a, TagI64(), to);
    hn::StoreU(whole.b, TagI64(), to + kVectorLanes);
    return;
  }
#endif
  hn::StoreU(hn::ConvertTo(TagI64(), x.a), TagI64(), to);
  hn::StoreU(hn::ConvertTo(TagI64(), x.b), TagI64(), to + kVectorLanes);
}
template <typename Narrow>
GAMMAD_FN void Store(U64 x, Narrow* to) {
  const hn::Rebind<Narrow, TagU64> tag;
  hn::StoreU(hn::TruncateTo(tag, x.a), tag, to);
  hn::StoreU(hn::TruncateTo(tag, x.b), tag, to + kVectorLanes);
}
GAMMAD_FN void Store(U32 x, uint32_t* to) { Store(Cast<TagU64>(x), to); }

GAMMAD_FN F64 OneIf(Mask m) {
  const auto one = hn::Set(TagF64(), 1.0);
  return {hn::IfThenElseZero(m.a, one), hn::IfThenElseZero(m.b, one)};
}

// From a compiler's own vector of kLanes int32s.
template <typename Ints>
GAMMAD_FN F64 FromInt32s(Ints x) {
  const hn::Rebind<int32_t, TagF64> half;
  const auto all = std::bit_cast<hn::Vec<hn::ScalableTag<int32_t>>>(x);
  return {hn::PromoteTo(TagF64(), hn::LowerHalf(half, all)),
          hn::PromoteTo(TagF64(), hn::UpperHalf(half, all))};
}

// first, first + 1, and so on.
GAMMAD_FN U64 Iota(uint64_t first) {
  return U64{hn::Iota(TagU64(), 0), hn::Iota(TagU64(), kVectorLanes)} + first;
}

// Bit i is lane i.
GAMMAD_FN uint64_t MaskBits(Mask m) {
  uint8_t a[8] = {};
  uint8_t b[8] = {};
  hn::StoreMaskBits(TagF64(), m.a, a);
  hn::StoreMaskBits(TagF64(), m.b, b);
  return a[0] | uint64_t{b[0]} << kVectorLanes;
}
