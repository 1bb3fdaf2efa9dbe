#include "engine/gpu/queue_columns.h"

#include <algorithm>
#include <bit>

#include "engine/gpu/launch.h"
#include "engine/gpu/queue_kernels.h"
#include "engine/models/layout.h"

namespace gammad {

absl::Status QueueColumns::Wait() { return Await(stream_, hang_timeout_); }

bool QueueColumns::Trim() {
  for (ColumnSpace& space : resources_.spaces) {
    if (!space.borrower.expired()) space.unused = {};
  }
  std::erase_if(resources_.spaces, [](const ColumnSpace& space) {
    return space.borrower.expired() &&
           space.unused.Elapsed() > absl::Seconds(2);
  });
  return !resources_.spaces.empty();
}

absl::StatusOr<Buffer> QueueColumns::Lend(size_t bytes,
                                          std::span<const Table> tables) {
  std::vector<ColumnSpace>& spaces = resources_.spaces;
  // A probe, or any small model, leaves a large one's tables where they are.
  auto space = std::ranges::find_if(spaces, [bytes](const ColumnSpace& one) {
    return one.borrower.expired() && one.bytes >= bytes &&
           one.bytes / 4 <= bytes;
  });
  if (space == spaces.end()) {
    std::erase_if(spaces, [bytes](const ColumnSpace& one) {
      return one.borrower.expired() && one.bytes < bytes &&
             one.bytes >= bytes / 4;
    });
    GAMMAD_ASSIGN_OR_RETURN(
        Buffer memory, resources_.context->Allocate(Memory::kDevice, bytes));
    space = spaces.insert(spaces.end(), {std::move(memory), bytes});
  }
  GAMMAD_RETURN_IF_ERROR(SendTables(*space, tables));
  const auto loan = std::make_shared<char>();
  space->borrower = loan;
  space->unused = {};
  return Buffer(loan, space->memory.get());
}

absl::Status QueueColumns::SendTables(ColumnSpace& space,
                                      std::span<const Table> tables) {
  if (std::ranges::equal(space.tables, tables, {},
                         [](const auto& held) { return held.lock(); }))
    return absl::OkStatus();
  space.tables.clear();
  resources_.sources.assign(tables.begin(), tables.end());
  auto* to = reinterpret_cast<double*>(space.memory.get());
  for (const Table& table : tables) {
    GAMMAD_RETURN_IF_ERROR(stream_.CopyToDevice(
        to, table->data(), std::span(*table).size_bytes()));
    to += Padded(table->size());
  }
  GAMMAD_RETURN_IF_ERROR(Wait());
  resources_.sources.clear();
  space.tables.assign(tables.begin(), tables.end());
  return absl::OkStatus();
}

absl::Status QueueColumns::LaunchSteps(const Tape& tape, size_t first,
                                       size_t last, double* memory) {
  constexpr KernelId kSteps = {kGamma, Kernel::kSteps};
  GAMMAD_ASSIGN_OR_RETURN(const Grid grid, stream_.Load(kSteps));
  SmallArrays* const device = resources_.on_device();
  ColumnStep* const staged = resources_.on_host()->steps;
  while (first < last) {
    if (first >= sent_.end()) {
      if (sent_.count != 0) GAMMAD_RETURN_IF_ERROR(Wait());
      sent_ = {first, std::min(tape.steps.size() - first, kMostTapeSteps)};
      std::copy_n(&tape.steps[first], sent_.count, staged);
      GAMMAD_RETURN_IF_ERROR(stream_.CopyToDevice(
          device->steps, staged, sent_.count * sizeof(ColumnStep)));
    }
    const ColumnStep* const steps = device->steps + (first - sent_.offset);
    const auto count =
        static_cast<uint32_t>(std::min(last, sent_.end()) - first);
    StepTotals* const totals = &device->totals;
    GAMMAD_RETURN_IF_ERROR(stream_.Launch(
        std::nullopt, kSteps,
        GroupsFor(grid, SliceOf({}, 0, tape.steps[first].lanes)),
        std::array{KernelArgument(steps), KernelArgument(count),
                   KernelArgument(totals), KernelArgument(memory)}));
    first += count;
  }
  return absl::OkStatus();
}

absl::StatusOr<StepTotals> QueueColumns::Play(const Tape& tape,
                                              double* memory) {
  StepTotals& totals = resources_.on_host()->totals;
  StepTotals* const on_device = &resources_.on_device()->totals;
  sent_ = {};
  GAMMAD_RETURN_IF_ERROR(stream_.Zero(on_device, sizeof(StepTotals)));
  GAMMAD_RETURN_IF_ERROR(tape.ForEach(
      [&](size_t first, size_t last) {
        return LaunchSteps(tape, first, last, memory);
      },
      [&](const ColumnFill& fill) {
        cpu::Arrays arrays;
        std::ranges::transform(fill.operands, arrays.begin(),
                               [&](uint32_t place) { return memory + place; });
        const auto* const indices =
            fill.indices == kNoPlace
                ? nullptr
                : reinterpret_cast<const uint64_t*>(memory + fill.indices);
        return QueueKernels(resources_)
            .Fill(fill.job, arrays, indices, memory + fill.out);
      }));
  GAMMAD_RETURN_IF_ERROR(
      stream_.CopyToHost(&totals, on_device, sizeof(totals)));
  GAMMAD_RETURN_IF_ERROR(Wait());
  return totals;
}

}  // namespace gammad
