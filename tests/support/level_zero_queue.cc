#include "engine/level_zero/discovery.h"
#include "engine/level_zero/ze_context.h"
#include "tests/support/own_queue.h"

namespace gammad {
namespace {

// Its list keeps no order, and it adds no barrier around the engine's launches.
class LevelZeroQueue final : public OwnQueue {
 public:
  explicit LevelZeroQueue(const ze::Tile& tile)
      : api_(*tile.api),
        context_(std::static_pointer_cast<ze::Context>(
            ze::Context::Create(tile).value())) {
    auto desc = ze::Tagged<ze_command_queue_desc_t>(
        ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
    desc.ordinal = tile.compute_ordinal;
    desc.mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS;
    Must(GAMMAD_ZE(api_, zeCommandListCreateImmediate, context_->handle(),
                   tile.device, &desc, &list_));
    Must(context_->AddEvents(events_));
  }

  DeviceQueue queue() const override {
    return DeviceQueue::LevelZero(context_->handle(), context_->tile().device,
                                  list_);
  }

  std::byte* Allocate(size_t bytes) override {
    return memory_
        .emplace_back(context_->Allocate(Memory::kDevice, bytes).value())
        .get();
  }

  void Upload(std::byte* to, std::span<const std::byte> from) override {
    Must(GAMMAD_ZE(api_, zeCommandListAppendMemoryCopy, list_, to, from.data(),
                   from.size(), nullptr, 0, nullptr));
  }

  std::vector<std::byte> Download(const std::byte* from,
                                  size_t bytes) override {
    std::vector<std::byte> to(bytes);
    ze_event_handle_t done = events_.events.front().get();
    Must(GAMMAD_ZE(api_, zeCommandListAppendMemoryCopy, list_, to.data(), from,
                   bytes, done, 0, nullptr));
    Must(GAMMAD_ZE(api_, zeEventHostSynchronize, done, UINT64_MAX));
    Must(GAMMAD_ZE(api_, zeEventHostReset, done));
    return to;
  }

 private:
  static void Must(const absl::Status& status) {
    if (!status.ok()) throw absl::BadStatusOrAccess(status);
  }

  const ze::Api& api_;
  const std::shared_ptr<ze::Context> context_;
  ze_command_list_handle_t list_ = nullptr;
  ze::Events events_;
  std::vector<Buffer> memory_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<OwnQueue>> OpenLevelZeroQueue() {
  GAMMAD_ASSIGN_OR_RETURN(const ze::Api* api, ze::Api::Get());
  GAMMAD_ASSIGN_OR_RETURN(const auto drivers, ze::Api::InitDrivers());
  if (drivers.empty()) return absl::NotFoundError("there is no driver");
  GAMMAD_ASSIGN_OR_RETURN(const auto tiles,
                          ze::ListTiles(*api, drivers.front()));
  if (tiles.empty()) return absl::NotFoundError("there is no tile");
  ze::Tile tile = {api, drivers.front(), tiles.front(), nullptr};
  DeviceInfo info;
  GAMMAD_RETURN_IF_ERROR(ze::Describe(tile, info));
  return std::make_unique<LevelZeroQueue>(tile);
}

}  // namespace gammad
