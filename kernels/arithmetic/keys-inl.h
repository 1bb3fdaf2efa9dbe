// Philox's key schedule. It needs no lanes.

GAMMAD_METHOD constexpr PhiloxKeys KeysOf(uint64_t seed, uint64_t stream) {
  PhiloxKeys keys = {};
  GAMMAD_UNROLL
  for (uint32_t round = 0; round < uint32_t{kPhiloxRounds}; ++round) {
    keys.keys[round][0] = static_cast<uint32_t>(seed) + round * 0x9E3779B9U;
    keys.keys[round][1] =
        static_cast<uint32_t>(seed >> 32) + round * 0xBB67AE85U;
  }
  keys.stream_low = static_cast<uint32_t>(stream);
  keys.stream_high = static_cast<uint32_t>(stream >> 32);
  return keys;
}
