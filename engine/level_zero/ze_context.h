#ifndef GAMMAD_ENGINE_LEVEL_ZERO_ZE_CONTEXT_H_
#define GAMMAD_ENGINE_LEVEL_ZERO_ZE_CONTEXT_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "engine/gpu/gpu_context.h"
#include "engine/level_zero/tile.h"
#include "engine/level_zero/ze_api.h"

namespace gammad::ze {

// Events that the host can wait for. They are destroyed before their pools.
struct Events {
  std::vector<Owned<ze_event_pool_handle_t>> pools;
  std::vector<Owned<ze_event_handle_t>> events;
};

// A context and its modules. Each tile has its own, because a fault bans a
// whole context.
class Context final : public GpuContext,
                      public std::enable_shared_from_this<Context> {
 public:
  static absl::StatusOr<std::shared_ptr<GpuContext>> Create(const Tile& tile);
  // In a context that stays the caller's.
  static std::shared_ptr<Context> Borrow(const Tile& tile,
                                         ze_context_handle_t context);
  Context(Tile tile, Owned<ze_context_handle_t> context)
      : tile_(std::move(tile)), context_(std::move(context)) {}

  const Api& api() const { return *tile_.api; }
  const Tile& tile() const { return tile_; }
  ze_context_handle_t handle() const { return context_.get(); }

  // Adds a few.
  absl::Status AddEvents(Events& to) const;

  // Loads it the first time.
  absl::StatusOr<ze_module_handle_t> GetModule(Module module,
                                               Conversions conversions);

  absl::StatusOr<Buffer> Allocate(Memory memory, size_t bytes) override;
  absl::StatusOr<SharedBuffer> AllocateShared(size_t bytes) override;
  Buffer Pin(Buffer memory, size_t bytes) override;
  absl::StatusOr<std::unique_ptr<CommandStream>> NewStream(
      Conversions conversions) override;

 private:
  struct Exported {
    Buffer data;
    int drivers_fd;
  };

  absl::StatusOr<Exported> Export(size_t bytes);
  absl::StatusOr<bool> LeavesExportsOpen();
  Buffer Own(void* allocation);
  absl::StatusOr<Buffer> AllocateOnDevice(size_t bytes, const void* extension);

  const Tile tile_;
  const Owned<ze_context_handle_t> context_;
  std::atomic<uint32_t> streams_ = 0;  // They take the engines in turns.
  absl::Mutex probe_mutex_;
  std::optional<bool> leaves_exports_open_ ABSL_GUARDED_BY(probe_mutex_);
  absl::Mutex mutex_;
  std::map<std::string, Owned<ze_module_handle_t>> modules_
      ABSL_GUARDED_BY(mutex_);
};

}  // namespace gammad::ze

#endif  // GAMMAD_ENGINE_LEVEL_ZERO_ZE_CONTEXT_H_
