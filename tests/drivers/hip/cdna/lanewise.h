// Turns a function of one lane's values into a handler, whose loops over the
// wave the compiler can vectorize.
#ifndef GAMMAD_TESTS_DRIVERS_HIP_CDNA_LANEWISE_H_
#define GAMMAD_TESTS_DRIVERS_HIP_CDNA_LANEWISE_H_

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "tests/drivers/hip/cdna/wave.h"

namespace gammad::drivers::cdna {

// A result with a second one, of a bit for each lane.
template <typename T>
struct Carrying {
  T value;
  bool carry;
};

// What keeps a lane's T. A bool is one bit of a pair of scalar registers.
template <typename T>
using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

// These return the operand's lanes, which may be in `room`.
const uint32_t* ReadWords(const Operand& from, const Wave& wave,
                          uint32_t* room);
const uint64_t* ReadPairs(const Operand& from, const Wave& wave, uint64_t* room,
                          bool as_double);
const uint32_t* ReadFlags(const Operand& from, const Wave& wave,
                          uint32_t* room);
const uint32_t* ReadMoved(const Instruction& instruction, const Operand& from,
                          const Wave& wave, uint32_t* room);

// They write the lanes that are on. The flags of the others become 0.
void Write(const Instruction& instruction, Wave& wave, const uint32_t* words);
void Write(const Instruction& instruction, Wave& wave, const uint64_t* pairs);
void WriteFlags(const Operand& to, Wave& wave, const uint32_t* flags);

// One source of an instruction.
template <typename T>
class Source {
 public:
  Source(const Instruction& instruction, size_t operand, bool is_first,
         const Wave& wave) {
    const Operand& from = instruction.operands[operand];
    if constexpr (std::is_same_v<T, bool>) {
      lanes_ = ReadFlags(from, wave, room_);
    } else if constexpr (sizeof(T) == 8) {
      lanes_ = ReadPairs(from, wave, room_, std::is_floating_point_v<T>);
    } else {
      lanes_ = is_first && !instruction.sources.empty()
                   ? ReadMoved(instruction, from, wave, room_)
                   : ReadWords(from, wave, room_);
    }
  }

  const Bits<T>* lanes() const { return lanes_; }

 private:
  const Bits<T>* lanes_;
  Bits<T> room_[kLanes];
};

template <typename T>
T FromBits(Bits<T> bits) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<T>(bits);
  } else {
    return static_cast<T>(bits);
  }
}

template <typename T>
Bits<T> ToBits(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    // An odd NaN exposes any result that depends on which one comes out.
    return std::isnan(value) ? ~Bits<T>{0x100} : std::bit_cast<Bits<T>>(value);
  } else {
    return static_cast<Bits<T>>(value);
  }
}

// F is the type of a lambda with no captures.
template <typename F, typename Signature = decltype(&F::operator())>
class Lanewise;

template <typename F, typename Closure, typename Result, typename... Inputs>
class Lanewise<F, Result (Closure::*)(Inputs...) const> {
 public:
  static void Run(const Instruction& instruction, Wave& wave) {
    RunOn(instruction, wave, std::index_sequence_for<Inputs...>());
  }

 private:
  static constexpr bool kCarries = std::is_class_v<Result>;

  template <size_t... kIndex>
  static void RunOn(const Instruction& instruction, Wave& wave,
                    std::index_sequence<kIndex...> /*indices*/) {
    Loop(instruction, wave,
         Source<Inputs>(instruction, (kCarries ? 2 : 1) + kIndex, kIndex == 0,
                        wave)
             .lanes()...);
  }

  static void Loop(const Instruction& instruction, Wave& wave,
                   const Bits<Inputs>*... inputs) {
    if constexpr (kCarries) {
      Bits<decltype(Result::value)> values[kLanes];
      uint32_t carries[kLanes];
      for (uint32_t lane = 0; lane < kLanes; ++lane) {
        const Result result = F()(FromBits<Inputs>(inputs[lane])...);
        values[lane] = ToBits(result.value);
        carries[lane] = ToBits(result.carry);
      }
      Write(instruction, wave, values);
      WriteFlags(instruction.operands[1], wave, carries);
    } else {
      Bits<Result> values[kLanes];
      for (uint32_t lane = 0; lane < kLanes; ++lane)
        values[lane] = ToBits(F()(FromBits<Inputs>(inputs[lane])...));
      if constexpr (std::is_same_v<Result, bool>) {
        WriteFlags(instruction.operands[0], wave, values);
      } else {
        Write(instruction, wave, values);
      }
    }
  }
};

}  // namespace gammad::drivers::cdna

#endif  // GAMMAD_TESTS_DRIVERS_HIP_CDNA_LANEWISE_H_
