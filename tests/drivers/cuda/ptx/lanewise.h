// Turns a function of one lane's values into a handler, whose loop over the
// warp the compiler can vectorize.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_PTX_LANEWISE_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_PTX_LANEWISE_H_

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "tests/drivers/cuda/ptx/program.h"
#include "tests/drivers/cuda/ptx/warp.h"

namespace gammad::drivers::ptx {

template <typename T>
constexpr Width kWidthOf = std::is_same_v<T, bool> ? Width::kPredicate
                           : sizeof(T) == 8        ? Width::kWide
                                                   : Width::kNarrow;

// What keeps a T in a register.
template <typename T>
using Lane = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <typename T>
T FromLane(Lane<T> bits) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<T>(bits);
  } else {
    return static_cast<T>(bits);
  }
}

template <typename T>
Lane<T> ToLane(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    // PTX does not say which NaN comes out. An odd one exposes any result that
    // depends on it.
    constexpr Lane<T> kOddNan = ~Lane<T>{0x100};
    return std::isnan(value) ? kOddNan : std::bit_cast<Lane<T>>(value);
  } else if constexpr (std::is_same_v<T, bool>) {
    return value ? UINT32_MAX : 0;
  } else {
    return static_cast<Lane<T>>(value);
  }
}

// F is the type of a lambda with no captures.
template <typename F, typename Signature = decltype(&F::operator())>
class Lanewise;

template <typename F, typename Closure, typename Result, typename... Inputs>
class Lanewise<F, Result (Closure::*)(Inputs...) const> {
 public:
  static constexpr Width kResult = kWidthOf<Result>;
  static constexpr std::array kInputs = {kWidthOf<Inputs>...};

  static void Run(const Instruction& instruction, Warp& warp) {
    RunOn(instruction, warp, std::index_sequence_for<Inputs...>());
  }

 private:
  template <size_t... kIndex>
  static void RunOn(const Instruction instruction, Warp& warp,
                    std::index_sequence<kIndex...> /*indices*/) {
    Register* const registers = warp.registers;
    warp.unwritten[instruction.result] =
        (warp.unwritten[instruction.inputs[kIndex]] | ...);
    Loop(registers[instruction.result].For<Result>(),
         registers[instruction.inputs[kIndex]].template For<Inputs>()...);
  }

  static void Loop(Lane<Result>* __restrict result,
                   const Lane<Inputs>*... inputs) {
    for (uint32_t lane = 0; lane < kLanes; ++lane)
      result[lane] = ToLane(F()(FromLane<Inputs>(inputs[lane])...));
  }
};

}  // namespace gammad::drivers::ptx

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_PTX_LANEWISE_H_
