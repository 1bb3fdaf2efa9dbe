// Plays the tapes of models on a GPU, and keeps the memory of their columns.
#ifndef GAMMAD_ENGINE_GPU_QUEUE_COLUMNS_H_
#define GAMMAD_ENGINE_GPU_QUEUE_COLUMNS_H_

#include <span>

#include "engine/gpu/queue_resources.h"

namespace gammad {

// Its calls are Queue's. The resources must outlive it.
class QueueColumns {
 public:
  QueueColumns(QueueResources& resources, absl::Duration hang_timeout)
      : resources_(resources),
        stream_(*resources.stream),
        hang_timeout_(hang_timeout) {}

  absl::StatusOr<Buffer> Lend(size_t bytes, std::span<const Table> tables);
  absl::StatusOr<StepTotals> Play(const Tape& tape, double* memory);

  // Frees what has long gone unused. Returns whether any memory is left.
  bool Trim();

 private:
  absl::Status SendTables(ColumnSpace& space, std::span<const Table> tables);
  absl::Status LaunchSteps(const Tape& tape, size_t first, size_t last,
                           double* memory);
  absl::Status Wait();

  QueueResources& resources_;
  CommandStream& stream_;
  const absl::Duration hang_timeout_;
  Range sent_ = {};  // The steps of the tape that are on the device.
};

}  // namespace gammad

#endif  // GAMMAD_ENGINE_GPU_QUEUE_COLUMNS_H_
