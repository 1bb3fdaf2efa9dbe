// Loads, stores and atomic operations, in global and in local memory.
#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "tests/drivers/hip/cdna/operations.h"
#include "tests/drivers/hip/cdna/wave.h"

namespace gammad::drivers::cdna {
namespace {

// Checks a wave's addresses in global memory. Its lanes mostly share a region.
template <Access kAccess>
class Global {
 public:
  Global(const Instruction& instruction, const Wave& wave)
      : instruction_(instruction), wave_(wave) {}

  std::byte* At(uint64_t address, uint32_t size) {
    const auto holds = [&](std::span<const std::byte> region) {
      const uint64_t at = address - std::bit_cast<uint64_t>(region.data());
      return at < region.size() && size <= region.size() - at;
    };
    if (!holds(last_)) {
      const auto& regions = kAccess == Access::kRead ? wave_.launch.readable
                                                     : wave_.launch.writable;
      const auto found = std::ranges::find_if(regions, holds);
      if (found == regions.end()) wave_.Fail(instruction_, "out of bounds");
      last_ = *found;
    }
    if (address % std::min(size, 4U) != 0)
      wave_.Fail(instruction_, "misaligned");
    return std::bit_cast<std::byte*>(address);
  }

  // The address is a pair of vector registers, or one and a scalar pair.
  std::byte* Of(const Operand& vector, const Operand& scalar, int lane,
                uint32_t size) {
    const Lanes<uint32_t>* const own = wave_.vectors + vector.first;
    const uint64_t base = scalar.kind == Operand::Kind::kAbsent
                              ? uint64_t{own[1][lane]} << 32
                              : wave_.Pair(scalar.first);
    return At(base + own[0][lane] + instruction_.offsets[0], size);
  }

 private:
  const Instruction& instruction_;
  const Wave& wave_;
  std::span<const std::byte> last_;
};

// A wave's lanes run in step, so only waves can race.
template <Access kAccess>
std::byte* Local(const Instruction& instruction, Wave& wave, uint32_t address,
                 uint32_t size) {
  SharedMemory& memory = wave.launch.local;
  if (size_t{address} + size > memory.size())
    wave.Fail(instruction, "out of bounds");
  if (address % sizeof(uint32_t) != 0) wave.Fail(instruction, "misaligned");
  if (!memory.Touch<kAccess>(address, size, wave.index, 0))
    wave.Fail(instruction, "it races with another wave");
  return memory.data() + address;
}

template <uint32_t kSize>
void ToRegisters(Wave& wave, uint32_t first, int lane, const std::byte* from) {
  uint32_t words[(kSize + 3) / 4] = {};
  std::memcpy(words, from, kSize);
  for (const uint32_t word : words) wave.vectors[first++][lane] = word;
}

template <uint32_t kSize, uint32_t kShift = 0>
void FromRegisters(const Wave& wave, uint32_t first, int lane, std::byte* to) {
  uint32_t words[(kSize + 3) / 4];
  for (uint32_t& word : words) word = wave.vectors[first++][lane] >> kShift;
  std::memcpy(to, words, kSize);
}

void LoadScalars(const Instruction& instruction, Wave& wave) {
  const auto& operands = instruction.operands;
  const uint32_t size = 4 * operands[0].count;
  const uint64_t address = wave.Pair(operands[1].first) +
                           instruction.offsets[0] +
                           (operands[2].kind == Operand::Kind::kConstant
                                ? operands[2].as_integer
                                : wave.Scalar<uint32_t>(operands[2]));
  std::memcpy(&wave.scalars[operands[0].first],
              Global<Access::kRead>(instruction, wave).At(address, size), size);
}

template <uint32_t kSize>
void LoadGlobal(const Instruction& instruction, Wave& wave) {
  const auto& operands = instruction.operands;
  Global<Access::kRead> memory(instruction, wave);
  ForEachLane(wave.exec(), [&](int lane) {
    ToRegisters<kSize>(wave, operands[0].first, lane,
                       memory.Of(operands[1], operands[2], lane, kSize));
  });
}

template <uint32_t kSize, uint32_t kShift = 0>
void StoreGlobal(const Instruction& instruction, Wave& wave) {
  const auto& operands = instruction.operands;
  Global<Access::kWrite> memory(instruction, wave);
  ForEachLane(wave.exec(), [&](int lane) {
    FromRegisters<kSize, kShift>(
        wave, operands[1].first, lane,
        memory.Of(operands[0], operands[2], lane, kSize));
  });
}

// With a stride, there are two addresses, whose offsets count in that unit.
template <uint32_t kSize, uint32_t kStride = 0>
void LoadLocal(const Instruction& instruction, Wave& wave) {
  ForEachLane(wave.exec(), [&](int lane) {
    const uint32_t base = wave.vectors[instruction.operands[1].first][lane];
    for (uint32_t i = 0; i < (kStride == 0 ? 1 : 2); ++i) {
      const uint32_t address =
          base + instruction.offsets[i] * std::max(kStride, 1U);
      ToRegisters<kSize>(
          wave, instruction.operands[0].first + i * kSize / 4, lane,
          Local<Access::kRead>(instruction, wave, address, kSize));
    }
  });
}

template <uint32_t kSize, uint32_t kStride = 0>
void StoreLocal(const Instruction& instruction, Wave& wave) {
  ForEachLane(wave.exec(), [&](int lane) {
    const uint32_t base = wave.vectors[instruction.operands[0].first][lane];
    for (uint32_t i = 0; i < (kStride == 0 ? 1 : 2); ++i) {
      const uint32_t address =
          base + instruction.offsets[i] * std::max(kStride, 1U);
      FromRegisters<kSize>(
          wave, instruction.operands[1 + i].first, lane,
          Local<Access::kWrite>(instruction, wave, address, kSize));
    }
  });
}

// The new word, from the old one and the instruction's one or two.
using Update = uint32_t (*)(uint32_t, uint32_t, uint32_t);
uint32_t Add(uint32_t old, uint32_t n, uint32_t /*second*/) { return old + n; }
uint32_t Most(uint32_t old, uint32_t n, uint32_t /*second*/) {
  return std::max(old, n);
}
uint32_t Swap(uint32_t /*old*/, uint32_t n, uint32_t /*second*/) { return n; }
uint32_t Claim(uint32_t old, uint32_t free, uint32_t n) {
  return old == free ? n : old;
}

// Its first operand takes the old word, or is absent.
template <bool kLocal, Update kUpdate>
void Atomic(const Instruction& instruction, Wave& wave) {
  const auto& operands = instruction.operands;
  Global<Access::kAtomic> memory(instruction, wave);
  ForEachLane(wave.exec(), [&](int lane) {
    const auto own = [&](int operand) {
      return wave.vectors[operands[operand].first][lane];
    };
    auto* const word = reinterpret_cast<uint32_t*>(
        kLocal ? Local<Access::kAtomic>(instruction, wave,
                                        own(1) + instruction.offsets[0], 4)
               : memory.Of(operands[1], operands[3], lane, 4));
    const uint32_t old = std::exchange(*word, kUpdate(*word, own(2), own(3)));
    if (operands[0].kind != Operand::Kind::kAbsent)
      wave.vectors[operands[0].first][lane] = old;
  });
}

}  // namespace

Handler FindAccess(const std::string& name, Instruction& instruction) {
  if (absl::StartsWith(name, "s_load_dword")) return LoadScalars;
  static const auto* const kTable =
      new absl::flat_hash_map<std::string, Handler>{
          {"global_load_ubyte", LoadGlobal<1>},
          {"global_load_ushort", LoadGlobal<2>},
          {"global_load_dword", LoadGlobal<4>},
          {"global_load_dwordx2", LoadGlobal<8>},
          {"global_load_dwordx3", LoadGlobal<12>},
          {"global_load_dwordx4", LoadGlobal<16>},
          {"global_store_short", StoreGlobal<2>},
          {"global_store_short_d16_hi", StoreGlobal<2, 16>},
          {"global_store_dword", StoreGlobal<4>},
          {"global_store_dwordx2", StoreGlobal<8>},
          {"global_store_dwordx3", StoreGlobal<12>},
          {"global_store_dwordx4", StoreGlobal<16>},
          {"global_atomic_add", Atomic<false, Add>},
          {"global_atomic_umax", Atomic<false, Most>},
          {"global_atomic_swap", Atomic<false, Swap>},
          {"ds_read_b32", LoadLocal<4>},
          {"ds_read_b64", LoadLocal<8>},
          {"ds_read_b128", LoadLocal<16>},
          {"ds_read2_b32", LoadLocal<4, 4>},
          {"ds_read2_b64", LoadLocal<8, 8>},
          {"ds_read2st64_b32", LoadLocal<4, 64 * 4>},
          {"ds_read2st64_b64", LoadLocal<8, 64 * 8>},
          {"ds_write_b32", StoreLocal<4>},
          {"ds_write_b64", StoreLocal<8>},
          {"ds_write_b128", StoreLocal<16>},
          {"ds_write2_b32", StoreLocal<4, 4>},
          {"ds_write2_b64", StoreLocal<8, 8>},
          {"ds_write2st64_b32", StoreLocal<4, 64 * 4>},
          {"ds_write2st64_b64", StoreLocal<8, 64 * 8>},
          {"ds_add_u32", Atomic<true, Add>},
          {"ds_add_rtn_u32", Atomic<true, Add>},
          {"ds_cmpst_rtn_b32", Atomic<true, Claim>},
      };
  auto& operands = instruction.operands;
  if (name == "ds_add_u32" || (absl::StartsWith(name, "global_atomic") &&
                               operands[2].kind != Operand::Kind::kVector))
    std::rotate(operands.begin(), operands.end() - 1, operands.end());
  const auto found = kTable->find(name);
  return found == kTable->end() ? nullptr : found->second;
}

}  // namespace gammad::drivers::cdna
