// One lane, like arithmetic/scalar_lanes-inl.h, for compilers whose flags are
// not ours. F64 is a struct, so that each operation is one that no compiler may
// fuse, reorder or approximate.

using U64 = uint64_t;
using U32 = uint32_t;
using Mask = bool;

// The same number, of which the optimiser now knows nothing.
GAMMAD_FN double Opaque(double x) {
#if defined(GAMMAD_DEVICE_X86)
  asm("" : "+x"(x));
#elif defined(GAMMAD_DEVICE_AMD)
  asm("" : "+v"(x));
#elif !defined(GAMMAD_DEVICE_PTX) && !defined(GAMMAD_DEVICE_SPIRV)
  asm("" : "+r"(x));
#endif
  return x;
}

// The same, and unlike any other use of it. So a division by it cannot become a
// multiplication, and a zero keeps its sign.
GAMMAD_FN double OpaqueBeside(double x, [[maybe_unused]] double other) {
#if defined(GAMMAD_DEVICE_X86)
  asm("" : "+x"(x) : "x"(other));
#endif
  return x;
}

struct F64 {
  F64() = default;
  // It is implicit so that formulas read as they do for a plain double.
  GAMMAD_METHOD constexpr F64(double x)
      : value(x) {}  // NOLINT(google-explicit-constructor)

  double value;
};

#ifdef GAMMAD_DEVICE_PTX
// An instruction that names its rounding is never fused.
#define GAMMAD_DEVICE_OPERATOR(op, instruction) \
  GAMMAD_FN F64 operator op(F64 a, F64 b) {     \
    double x;                                   \
    asm(instruction ".rn.f64 %0, %1, %2;"       \
        : "=d"(x)                               \
        : "d"(a.value), "d"(b.value));          \
    return x;                                   \
  }
#else
#define GAMMAD_DEVICE_OPERATOR(op, instruction)               \
  GAMMAD_FN F64 operator op(F64 a, F64 b) {                   \
    GAMMAD_DEVICE_STRICT                                      \
    return Opaque(a.value op OpaqueBeside(b.value, a.value)); \
  }
#endif
GAMMAD_DEVICE_OPERATOR(+, "add")
GAMMAD_DEVICE_OPERATOR(-, "sub")
GAMMAD_DEVICE_OPERATOR(*, "mul")
#ifdef GAMMAD_DEVICE_AMD
// The compiler's own steps for a correctly rounded quotient. Under
// -fapprox-func, which no macro or pragma reaches, it would leave some out.
GAMMAD_FN F64 operator/(F64 a, F64 b) {
  const auto fused = [](double x, double y, double z) {
    return Opaque(__builtin_fma(x, y, z));
  };
  bool scaled = false;
  const double below =
      __builtin_amdgcn_div_scale(a.value, b.value, false, &scaled);
  const double above =
      __builtin_amdgcn_div_scale(a.value, b.value, true, &scaled);
  double inverse = __builtin_amdgcn_rcp(below);
  inverse = fused(inverse, fused(-below, inverse, 1), inverse);
  inverse = fused(inverse, fused(-below, inverse, 1), inverse);
  const double rough = (F64(above) * F64(inverse)).value;
  const double fine = __builtin_amdgcn_div_fmas(fused(-below, rough, above),
                                                inverse, rough, scaled);
  return Opaque(__builtin_amdgcn_div_fixup(fine, b.value, a.value));
}
#else
GAMMAD_DEVICE_OPERATOR(/, "div")
#endif
#undef GAMMAD_DEVICE_OPERATOR

// Where x - (a - b) converts to F64 implicitly, nvcc 13.0 hands it to the
// host's compiler without the parentheses.
#define GAMMAD_DEVICE_OPERATOR(op)                                   \
  GAMMAD_FN F64 operator op(F64 a, double b) { return a op F64(b); } \
  GAMMAD_FN F64 operator op(double a, F64 b) { return F64(a) op b; }
GAMMAD_DEVICE_OPERATOR(+)
GAMMAD_DEVICE_OPERATOR(-)
GAMMAD_DEVICE_OPERATOR(*)
GAMMAD_DEVICE_OPERATOR(/)
#undef GAMMAD_DEVICE_OPERATOR

GAMMAD_FN F64 Fma(F64 a, F64 b, F64 c) {
  GAMMAD_DEVICE_STRICT
#if defined(__NVCC__) && defined(__CUDA_ARCH__)
  return __fma_rn(a.value, b.value, c.value);
#else
  return Opaque(__builtin_fma(a.value, b.value, c.value));
#endif
}

GAMMAD_FN F64 Sqrt(F64 x) {
  GAMMAD_DEVICE_STRICT
#if defined(__NVCC__) && defined(__CUDA_ARCH__)
  return __dsqrt_rn(x.value);
#else
  return Opaque(__builtin_sqrt(x.value));
#endif
}

GAMMAD_FN U64 Bits(F64 x) {
  U64 bits = 0;
  __builtin_memcpy(&bits, &x.value, sizeof(bits));
  return bits;
}
GAMMAD_FN F64 FromBits(U64 bits) {
  double x = 0;
  __builtin_memcpy(&x, &bits, sizeof(x));
  return x;
}

GAMMAD_FN F64 operator-(F64 x) { return FromBits(Bits(x) ^ U64{1} << 63); }
GAMMAD_FN F64 Abs(F64 x) { return FromBits(Bits(x) << 1 >> 1); }
GAMMAD_FN Mask operator<(F64 a, F64 b) { return a.value < b.value; }
GAMMAD_FN Mask operator>(F64 a, F64 b) { return a.value > b.value; }
GAMMAD_FN Mask operator>=(F64 a, F64 b) { return a.value >= b.value; }
GAMMAD_FN Mask operator==(F64 a, F64 b) { return a.value == b.value; }

GAMMAD_FN Mask And(Mask a, Mask b) { return a && b; }
GAMMAD_FN Mask Or(Mask a, Mask b) { return a || b; }
GAMMAD_FN Mask Not(Mask a) { return !a; }
GAMMAD_FN bool Any(Mask a) { return a; }
GAMMAD_FN bool All(Mask a) { return a; }
GAMMAD_FN F64 Select(Mask mask, F64 yes, F64 no) {
  return mask ? yes.value : no.value;
}
GAMMAD_FN F64 Min(F64 a, F64 b) { return Select(a < b, a, b); }
GAMMAD_FN F64 Max(F64 a, F64 b) { return Select(a > b, a, b); }
GAMMAD_FN F64 NotFarBelow(F64 x, F64 bound) { return Max(x, bound); }

GAMMAD_FN F64 RoundDown(F64 x) {
  const F64 shifter = Select(x < 0.0, -0x1p52, 0x1p52);
  const F64 nearest = (x + shifter) - shifter;
  return Select(Abs(x) < 0x1p52, nearest - Select(nearest > x, 1.0, 0.0), x);
}

GAMMAD_FN U32 Low(U64 x) { return static_cast<U32>(x); }
GAMMAD_FN U32 High(U64 x) { return static_cast<U32>(x >> 32); }
GAMMAD_FN U64 Join(U32 high, U32 low) { return U64{high} << 32 | low; }
GAMMAD_FN U64 MulWide(U32 a, U32 b) { return U64{a} * b; }
GAMMAD_FN U32 Xor3(U32 a, U32 b, U32 c) { return a ^ b ^ c; }
GAMMAD_FN U64 WithFraction(F64 power, U64 word) {
  return Bits(power) | word >> 12;
}
GAMMAD_FN F64 SmallToF64(U64 k) { return static_cast<double>(Low(k)); }
GAMMAD_FN Mask AbsBelow(F64 x, U32 high) { return High(Bits(Abs(x))) < high; }

template <typename T>
GAMMAD_FN T Lookup(const T* table, U64 index) {
  return table[Low(index)];
}
