#include "tests/drivers/cuda/ptx/accesses.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/drivers/common/fastest.h"
#include "tests/drivers/common/shared_memory.h"
#include "tests/drivers/cuda/ptx/lanewise.h"
#include "tests/drivers/cuda/ptx/warp.h"

namespace gammad::drivers::ptx {
namespace {

// Out of line, so that the loops over lanes stay small.
[[noreturn, gnu::noinline]] void FailAccess(const Instruction& instruction,
                                            const Warp& warp, int lane,
                                            const char* what) {
  warp.Fail(instruction.position, absl::StrCat(what, ", in lane ", lane));
}

[[noreturn, gnu::noinline]] void FailPastShared(const Instruction& instruction,
                                                const Warp& warp) {
  warp.Fail(instruction.position,
            absl::StrCat("an access past the launch's ",
                         warp.launch.shared.size(), " bytes of shared memory"));
}

[[gnu::noinline]] Region RegionAround(const Instruction& instruction,
                                      const Warp& warp, int lane, Space space,
                                      Access access, Region bytes) {
  const LaunchState& launch = warp.launch;
  const std::vector<Region>& regions =
      space == Space::kConst    ? launch.program.const_regions
      : space == Space::kParam  ? launch.program.parameter_regions
      : space == Space::kLocal  ? launch.program.local_regions
      : access == Access::kRead ? launch.readable
                                : launch.writable;
  for (const Region region : regions) {
    if (region.Contains(bytes.begin, bytes.size)) return region;
  }
  FailAccess(instruction, warp, lane, "an access out of bounds");
}

// One instruction's accesses to a T in each lane.
template <Space kSpace, Access kAccess, typename T>
class Accessor {
 public:
  static constexpr bool kIsShared = kSpace == Space::kShared;
  static constexpr bool kIsLocal = kSpace == Space::kLocal;

  Accessor(const Instruction& instruction, Warp& warp)
      : instruction_(instruction),
        warp_(warp),
        shared_(warp.launch.shared),
        bases_(warp.registers[instruction.inputs[0]].For<Address>()) {
    warp.RequireWritten(instruction.position, instruction.inputs[0],
                        "an address");
  }

  bool AllLanesAgree() const {
    Address differences = 0;
    for (uint32_t lane = 0; lane < kLanes; ++lane)
      differences |= bases_[lane] ^ bases_[0];
    return differences == 0;
  }

  // Checks the access of `lane`, which the methods below then make.
  void Seek(int lane) {
    address_ = bases_[lane] + instruction_.offset;
    if ((address_ & (instruction_.alignment - 1)) != 0)
      FailAccess(instruction_, warp_, lane, "a misaligned access");
    if constexpr (kIsShared) {
      if (address_ + sizeof(T) > shared_.size())
        FailPastShared(instruction_, warp_);
      if (!shared_.Touch<kAccess>(address_, sizeof(T), warp_.index, lane))
        FailAccess(instruction_, warp_, lane, "a race in shared memory");
    } else if (!region_.Contains(address_, sizeof(T))) {
      region_ = RegionAround(instruction_, warp_, lane, kSpace, kAccess,
                             {address_, sizeof(T)});
    }
    if constexpr (kIsLocal) address_ += lane * (warp_.local.size() / kLanes);
  }

  T Get() const {
    T value;
    std::memcpy(&value, Data(), sizeof(T));
    return value;
  }

  void Set(T value) const { std::memcpy(Data(), &value, sizeof(T)); }

  bool IsWritten() const {
    if constexpr (kIsShared) return shared_.IsWritten(address_, sizeof(T));
    return !kIsLocal ||
           std::memchr(&warp_.local_written[address_], 0, sizeof(T)) == nullptr;
  }

  void SetWritten(bool written) const {
    if constexpr (kIsShared) shared_.SetWritten(address_, sizeof(T), written);
    if constexpr (kIsLocal)
      std::fill_n(&warp_.local_written[address_], sizeof(T), written);
  }

 private:
  using Address = std::conditional_t<kIsShared, uint32_t, uint64_t>;

  std::byte* Data() const {
    if constexpr (kIsShared) return shared_.data() + address_;
    if constexpr (kIsLocal) return &warp_.local[address_];
    if constexpr (kSpace == Space::kParam)
      return &warp_.launch.arguments[address_];
    return std::bit_cast<std::byte*>(uint64_t{address_});
  }

  const Instruction& instruction_;
  Warp& warp_;
  SharedMemory& shared_;
  const Address* const bases_;
  Address address_ = 0;
  Region region_;  // The last lane's, which is likely to be the next one's too.
};

template <Space kSpace, typename T>
void Load(const Instruction& instruction, Warp& warp) {
  Accessor<kSpace, Access::kRead, T> memory(instruction, warp);
  Lane<T>* const result = warp.registers[instruction.result].For<T>();
  LaneMask unwritten = 0;
  if (!memory.kIsShared && !memory.kIsLocal && memory.AllLanesAgree()) {
    memory.Seek(std::countr_zero(warp.active));
    std::fill_n(result, kLanes, ToLane(memory.Get()));
  } else {
    ForEachLane(warp.active, [&](int lane) {
      memory.Seek(lane);
      if (!memory.IsWritten()) unwritten |= kLaneBits[lane];
      result[lane] = ToLane(memory.Get());
    });
  }
  warp.unwritten[instruction.result] = unwritten;
}

template <Space kSpace, typename T>
void Store(const Instruction& instruction, Warp& warp) {
  Accessor<kSpace, Access::kWrite, T> memory(instruction, warp);
  const Slot value = instruction.inputs[1];
  if (kSpace == Space::kGlobal)
    warp.RequireWritten(instruction.position, value, "a stored value");
  const Lane<T>* const values = warp.registers[value].For<T>();
  const LaneMask unwritten = warp.unwritten[value];
  ForEachLane(warp.active, [&](int lane) {
    memory.Seek(lane);
    memory.SetWritten((unwritten & kLaneBits[lane]) == 0);
    memory.Set(FromLane<T>(values[lane]));
  });
}

using Update = uint32_t (*)(uint32_t old, uint32_t a, uint32_t b);

uint32_t Added(uint32_t old, uint32_t a, uint32_t /*b*/) { return old + a; }
uint32_t Raised(uint32_t old, uint32_t a, uint32_t /*b*/) {
  return std::max(old, a);
}
uint32_t Swapped(uint32_t old, uint32_t a, uint32_t b) {
  return old == a ? b : old;
}

// Threads never run at the same time, so this need not be atomic.
template <Space kSpace, Update kUpdate>
void Atomic(const Instruction& instruction, Warp& warp) {
  Accessor<kSpace, Access::kAtomic, uint32_t> memory(instruction, warp);
  const Slot a = instruction.inputs[1];
  const Slot b = instruction.inputs[kUpdate == Swapped ? 2 : 1];
  for (const Slot operand : {a, b})
    warp.RequireWritten(instruction.position, operand, "an atomic");
  LaneMask unwritten = 0;
  // Last to first, because CUDA promises no order.
  for (int lane = kLanes - 1; lane >= 0; --lane) {
    if ((warp.active & kLaneBits[lane]) == 0) continue;
    memory.Seek(lane);
    if (!memory.IsWritten()) unwritten |= kLaneBits[lane];
    const uint32_t old = memory.Get();
    warp.registers[instruction.result].narrow[lane] = old;
    memory.Set(kUpdate(old, warp.registers[a].narrow[lane],
                       warp.registers[b].narrow[lane]));
  }
  warp.unwritten[instruction.result] = unwritten;
}

template <Space kSpace>
Handler LoadFrom(uint32_t size, bool is_signed) {
  if (size == 8) return Fastest<Load<kSpace, uint64_t>>();
  if (size == 4) return Fastest<Load<kSpace, uint32_t>>();
  if (size == 2)
    return is_signed ? Load<kSpace, int16_t> : Load<kSpace, uint16_t>;
  return is_signed ? Load<kSpace, int8_t> : Load<kSpace, uint8_t>;
}

template <Space kSpace>
Handler StoreTo(uint32_t size) {
  if (size == 8) return Store<kSpace, uint64_t>;
  if (size == 4) return Store<kSpace, uint32_t>;
  return size == 2 ? Store<kSpace, uint16_t> : Store<kSpace, uint8_t>;
}

template <Space kSpace>
Handler AtomicIn(absl::string_view operation) {
  if (operation == "add.u32") return Atomic<kSpace, Added>;
  if (operation == "max.u32") return Atomic<kSpace, Raised>;
  if (operation == "cas.b32") return Atomic<kSpace, Swapped>;
  return nullptr;
}

}  // namespace

Handler FindLoad(Space space, uint32_t size, bool is_signed) {
  switch (space) {
    case Space::kGlobal:
      return LoadFrom<Space::kGlobal>(size, is_signed);
    case Space::kConst:
      return LoadFrom<Space::kConst>(size, is_signed);
    case Space::kParam:
      return LoadFrom<Space::kParam>(size, is_signed);
    case Space::kLocal:
      return LoadFrom<Space::kLocal>(size, is_signed);
    case Space::kShared:
      return LoadFrom<Space::kShared>(size, is_signed);
  }
  return nullptr;
}

Handler FindStore(Space space, uint32_t size) {
  if (space == Space::kGlobal) return StoreTo<Space::kGlobal>(size);
  if (space == Space::kLocal) return StoreTo<Space::kLocal>(size);
  if (space == Space::kShared) return StoreTo<Space::kShared>(size);
  return nullptr;
}

Handler FindAtomic(Space space, absl::string_view operation) {
  if (space == Space::kGlobal) return AtomicIn<Space::kGlobal>(operation);
  if (space == Space::kShared) return AtomicIn<Space::kShared>(operation);
  return nullptr;
}

}  // namespace gammad::drivers::ptx
