// What the translator turns SPV_INTEL_bfloat16_conversion into. PoCL lacks it.

__attribute__((overloadable)) ushort intel_convert_bfloat16_as_ushort(float x) {
  const uint bits = as_uint(x);
  if (x != x) return bits >> 16 | 0x40;
  const uint to_nearest_even = 0x7fff + (bits >> 16 & 1);
  return (GAMMAD_TRUNCATE ? bits : bits + to_nearest_even) >> 16;
}
