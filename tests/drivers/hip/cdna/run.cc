#include "tests/drivers/hip/cdna/run.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#include "tests/drivers/common/pages.h"
#include "tests/drivers/hip/cdna/wave.h"

namespace gammad::drivers::cdna {
namespace {

// What a register holds until it is written: as an f64, a NaN.
constexpr uint32_t kJunk = 0xFFFA5A5A;
constexpr size_t kVectorsInWave = 512;

std::vector<std::byte> LayOut(const Program& program, uint32_t groups,
                              std::span<const Argument> arguments) {
  // The compiler may widen its last load.
  std::vector<std::byte> bytes((program.argument_bytes + 63) / 64 * size_t{64},
                               kPoison);
  for (size_t i = 0; i < arguments.size(); ++i)
    std::ranges::copy(arguments[i].bytes, &bytes[program.parameter_offsets[i]]);
  const auto hide = [&](const char* kind, auto value) {
    const auto found = program.hidden_offsets.find(kind);
    if (found != program.hidden_offsets.end())
      std::memcpy(&bytes[found->second], &value, sizeof(value));
  };
  hide("hidden_block_count_x", groups);
  hide("hidden_group_size_x", static_cast<uint16_t>(program.threads));
  return bytes;
}

void Start(Wave& wave, uint32_t group, const std::byte* arguments) {
  const Program& program = wave.launch.program;
  wave.scalars.fill(kJunk);
  wave.SetPair(program.arguments_register, std::bit_cast<uint64_t>(arguments));
  wave.scalars[program.group_register] = group;
  const uint32_t first = wave.index * kLanes;
  wave.SetPair(kExec, ~uint64_t{0} >>
                          (kLanes - std::min(kLanes, program.threads - first)));
  for (uint32_t i = 1; i < program.vector_registers; ++i)
    wave.vectors[i].fill(kJunk);
  std::iota(wave.vectors[0].begin(), wave.vectors[0].end(), first);
  wave.next = 0;
}

void RunToBarrier(Wave& wave) {
  const std::vector<Instruction>& instructions =
      wave.launch.program.instructions;
  wave.state = Wave::State::kRunning;
  while (wave.state == Wave::State::kRunning) {
    const Instruction& instruction = instructions[wave.next++];
    instruction.run(instruction, wave);
  }
}

// The waves run in a new order after each barrier.
void RunGroup(LaunchState& launch, std::vector<Wave*> waves, uint32_t group) {
  launch.local.StartThreadBlock();
  std::minstd_rand random(group + 1);
  for (;;) {
    std::ranges::shuffle(waves, random);
    for (Wave* const wave : waves) {
      RunToBarrier(*wave);
      const Wave& first = *waves[0];
      if (wave->state != first.state ||
          (first.state == Wave::State::kAtBarrier && wave->next != first.next))
        Misuse("only some waves of ", launch.program.name, " reach a barrier");
    }
    if (waves[0]->state == Wave::State::kEnded) return;
    launch.local.SyncThreads();
  }
}

}  // namespace

void Run(const Program& program, uint32_t groups,
         std::span<const Argument> arguments) {
  const uint32_t count = (program.threads + kLanes - 1) / kLanes;
  LaunchState launch = {
      program, SharedMemory(program.local_bytes, sizeof(uint32_t), count)};
  for (const Argument& argument : arguments)
    launch.writable.emplace_back(argument.memory);
  const std::vector<std::byte> laid_out = LayOut(program, groups, arguments);
  launch.readable = launch.writable;
  launch.readable.insert(launch.readable.begin(), {laid_out, program.segments});

  // Kept, because fresh pages would cost a small launch more than its work.
  thread_local std::vector<Lanes<uint32_t>> vectors;
  vectors.resize(std::max(vectors.size(), count * kVectorsInWave));
  std::vector<Wave> waves;
  std::vector<Wave*> order;
  waves.reserve(count);
  for (uint32_t i = 0; i < count; ++i)
    order.push_back(&waves.emplace_back(
        Wave{launch, static_cast<uint16_t>(i), &vectors[i * kVectorsInWave]}));

  // Last to first, because HIP promises no order.
  for (uint32_t group = groups; group-- != 0;) {
    for (Wave& wave : waves) Start(wave, group, laid_out.data());
    RunGroup(launch, order, group);
  }
}

}  // namespace gammad::drivers::cdna
