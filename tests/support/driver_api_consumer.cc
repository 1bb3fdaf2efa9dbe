#include <array>
#include <thread>

#include "common/never_freed.h"
#include "common/status_macros.h"
#include "tests/support/consumer.h"

namespace gammad {
namespace {

class StreamConsumer final : public Consumer {
 public:
  StreamConsumer(const driver_api::Api& api, DeviceTarget target, void* stream)
      : api_(api), target_(std::move(target)), stream_(stream) {}

  DeviceTarget target() const override { return target_; }

  absl::StatusOr<std::byte*> AllocatePinned(size_t bytes) override {
    void* data = nullptr;
    GAMMAD_RETURN_IF_ERROR(api_.allocate_host(&data, bytes, 0));
    return static_cast<std::byte*>(data);
  }

  absl::Status Fetch(std::span<const std::byte> from, std::byte* to) override {
    GAMMAD_RETURN_IF_ERROR(
        api_.copy_to_host(to, from.data(), from.size(), stream_));
    int result = 0;
    while ((result = api_.query_stream.plain(stream_)) == driver_api::kNotReady)
      std::this_thread::yield();
    return api_.query_stream.ToStatus(result);
  }

 private:
  const driver_api::Api& api_;
  DeviceTarget target_;
  void* stream_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Consumer>> OpenStreamConsumer(
    const absl::StatusOr<const driver_api::Api*>& opened,
    DeviceTarget (*target_of)(const void*), const std::string& uuid) {
  GAMMAD_ASSIGN_OR_RETURN(const driver_api::Api* api, opened);
  for (int device = 0;; ++device) {
    std::array<char, 16> found{};
    GAMMAD_RETURN_IF_ERROR(api->device_uuid(found.data(), device));
    if (target_of(&found).uuid != uuid) continue;
    GAMMAD_ASSIGN_OR_RETURN(const driver_api::Place place, api->Retain(device));
    NeverFreed(new driver_api::Api::Current(
        *api, *NeverFreed(new driver_api::Place(place))));
    void* stream = nullptr;
    GAMMAD_RETURN_IF_ERROR(
        api->create_stream(&stream, driver_api::kNonBlocking));
    return std::make_unique<StreamConsumer>(*api, target_of(&found), stream);
  }
}

}  // namespace gammad
