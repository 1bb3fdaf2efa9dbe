#include "engine/level_zero/ze_api.h"
#include "tests/support/consumer.h"

namespace gammad {
namespace {

class LevelZeroConsumer final : public Consumer {
 public:
  LevelZeroConsumer(const ze::Api& api, DeviceTarget target,
                    ze_command_list_handle_t list)
      : api_(api), target_(std::move(target)), list_(list) {}

  DeviceTarget target() const override { return target_; }

  absl::StatusOr<std::byte*> AllocatePinned(size_t bytes) override {
    const auto desc = ze::Tagged<ze_host_mem_alloc_desc_t>(
        ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
    void* data = nullptr;
    GAMMAD_RETURN_IF_ERROR(
        GAMMAD_ZE(api_, zeMemAllocHost,
                  static_cast<ze_context_handle_t>(target_.ze_context), &desc,
                  bytes, 0, &data));
    return static_cast<std::byte*>(data);
  }

  absl::Status Fetch(std::span<const std::byte> from, std::byte* to) override {
    return GAMMAD_ZE(api_, zeCommandListAppendMemoryCopy, list_, to,
                     from.data(), from.size(), nullptr, 0, nullptr);
  }

 private:
  const ze::Api& api_;
  DeviceTarget target_;
  ze_command_list_handle_t list_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Consumer>> OpenLevelZeroConsumer(
    const std::string& uuid) {
  GAMMAD_ASSIGN_OR_RETURN(const ze::Api* api, ze::Api::Get());
  GAMMAD_ASSIGN_OR_RETURN(const auto drivers, ze::Api::InitDrivers());
  for (ze_driver_handle_t driver : drivers) {
    GAMMAD_ASSIGN_OR_RETURN(const auto tiles, ze::ListTiles(*api, driver));
    for (ze_device_handle_t tile : tiles) {
      auto properties = ze::Tagged<ze_device_properties_t>(
          ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
      GAMMAD_RETURN_IF_ERROR(
          GAMMAD_ZE(*api, zeDeviceGetProperties, tile, &properties));
      DeviceTarget target =
          DeviceTarget::LevelZero(&properties.uuid, nullptr, tile);
      if (target.uuid != uuid) continue;
      const auto context_desc =
          ze::Tagged<ze_context_desc_t>(ZE_STRUCTURE_TYPE_CONTEXT_DESC);
      auto list_desc = ze::Tagged<ze_command_queue_desc_t>(
          ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
      list_desc.mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
      ze_context_handle_t context = nullptr;
      ze_command_list_handle_t list = nullptr;
      GAMMAD_RETURN_IF_ERROR(GAMMAD_ZE(*api, zeContextCreateEx, driver,
                                       &context_desc, 1, &tile, &context));
      GAMMAD_RETURN_IF_ERROR(GAMMAD_ZE(*api, zeCommandListCreateImmediate,
                                       context, tile, &list_desc, &list));
      target.ze_context = context;
      return std::make_unique<LevelZeroConsumer>(*api, target, list);
    }
  }
  return absl::NotFoundError("no tile has the UUID " + uuid);
}

}  // namespace gammad
