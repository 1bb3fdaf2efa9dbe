// One lane: the types and operations that the arithmetic is written against.
// Every floating-point operation here is exact or correctly rounded.

using F64 = double;
using U64 = uint64_t;
using U32 = uint32_t;
using Mask = bool;

#if defined(__OPENCL_CPP_VERSION__)
GAMMAD_FN U64 Bits(F64 x) { return as_ulong(x); }
GAMMAD_FN F64 FromBits(U64 x) { return as_double(x); }
#elif defined(__CUDACC__)
GAMMAD_FN U64 Bits(F64 x) { return __double_as_longlong(x); }
GAMMAD_FN F64 FromBits(U64 x) { return __longlong_as_double(x); }
#else
GAMMAD_FN U64 Bits(F64 x) { return std::bit_cast<U64>(x); }
GAMMAD_FN F64 FromBits(U64 x) { return std::bit_cast<F64>(x); }
#endif

GAMMAD_FN F64 Fma(F64 a, F64 b, F64 c) { return fma(a, b, c); }
GAMMAD_FN F64 Sqrt(F64 x) { return sqrt(x); }
#if defined(__OPENCL_CPP_VERSION__)
// Intel's compiler, in version 2.11, gives both of these the wrong sign at -0.
GAMMAD_FN F64 RoundDown(F64 x) {
  return FromBits(Bits(floor(x)) | (Bits(x) & U64{1} << 63));
}
GAMMAD_FN F64 Abs(F64 x) { return FromBits(Bits(x) & ~(U64{1} << 63)); }
#else
GAMMAD_FN F64 RoundDown(F64 x) { return floor(x); }
GAMMAD_FN F64 Abs(F64 x) { return fabs(x); }
#endif
// Targets may disagree on NaN and on the sign of a zero result.
GAMMAD_FN F64 Min(F64 a, F64 b) { return a < b ? a : b; }
GAMMAD_FN F64 Max(F64 a, F64 b) { return a > b ? a : b; }
GAMMAD_FN F64 RoundToF32(F64 x) { return static_cast<float>(x); }

// Intel's compiler makes more instructions of &&.
GAMMAD_FN Mask And(Mask a, Mask b) { return a & b; }
GAMMAD_FN Mask Or(Mask a, Mask b) { return a || b; }
GAMMAD_FN Mask Not(Mask a) { return !a; }
GAMMAD_FN bool Any(Mask a) { return a; }
GAMMAD_FN bool All(Mask a) { return a; }
GAMMAD_FN F64 Select(Mask mask, F64 yes, F64 no) { return mask ? yes : no; }

GAMMAD_FN U32 Low(U64 x) { return static_cast<U32>(x); }
GAMMAD_FN U32 High(U64 x) { return static_cast<U32>(x >> 32); }
#if defined(__CUDACC__)
// With a shift, nvcc would multiply a second time for the low half of a
// product.
GAMMAD_FN U64 Join(U32 high, U32 low) {
  return Bits(__hiloint2double(high, low));
}
#else
GAMMAD_FN U64 Join(U32 high, U32 low) { return U64{high} << 32 | low; }
#endif
#if defined(__OPENCL_CPP_VERSION__)
// Intel's GPUs make the halves apart, and would pack them only to unpack them.
struct Halves {
  U32 high;
  U32 low;
};
GAMMAD_FN U32 Low(Halves x) { return x.low; }
GAMMAD_FN U32 High(Halves x) { return x.high; }
GAMMAD_FN Halves MulWide(U32 a, U32 b) { return {mul_hi(a, b), a * b}; }
#else
GAMMAD_FN U64 MulWide(U32 a, U32 b) { return U64{a} * b; }
#endif
GAMMAD_FN U32 Xor3(U32 a, U32 b, U32 c) { return a ^ b ^ c; }

// The bits of a power of two, with a word's upper 52 bits as their fraction.
GAMMAD_FN U64 WithFraction(F64 power, U64 word) {
#if defined(__CUDACC__)
  return Join(__funnelshift_r(High(word), Low(Bits(power) >> 52), 12),
              __funnelshift_r(Low(word), High(word), 12));
#else
  return Bits(power) | word >> 12;
#endif
}

// The whole number from 0 to `last` that is nearest to x, ties to even. It is
// in that range for NaN too. last + 1 is a power of two.
GAMMAD_FN U64 NearestIndex(F64 x, uint32_t last) {
#if defined(__CUDACC__)
  return min(__double2uint_rn(x), last);
#else
  return Bits(Min(Max(x, 0.0), last) + 0x1p52) & last;
#endif
}

// Max(x, bound), for a negative whole bound. Below it, an x that needs more
// than 21 bits may give a number that is lower by up to 2^-20 of the bound.
GAMMAD_FN F64 NotFarBelow(F64 x, F64 bound) {
#if defined(__CUDACC__)
  return FromBits(Join(min(High(Bits(x)), High(Bits(bound))), Low(Bits(x))));
#else
  return Max(x, bound);
#endif
}

// For k below 2^32.
GAMMAD_FN F64 SmallToF64(U64 k) { return Low(k); }

// Whether |x| is below the f64 that has this upper half and a lower half of 0.
// Both are below 2^1016.
GAMMAD_FN Mask AbsBelow(F64 x, U32 high) {
#if defined(__CUDACC__)
  // Read as f32, the upper halves keep their order, and the abs is free.
  return fabsf(__uint_as_float(High(Bits(x)))) < __uint_as_float(high);
#else
  return (High(Bits(x)) & 0x7FFFFFFF) < high;
#endif
}

template <typename Pointer>
GAMMAD_FN auto Lookup(Pointer table, U64 index) {
  return table[Low(index)];
}
