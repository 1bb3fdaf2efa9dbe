#include "common/status_macros.h"
#include "tests/support/own_queue.h"

namespace gammad {
namespace {

// Its place is current only during these calls, so the engine must find it.
class StreamQueue final : public OwnQueue {
 public:
  StreamQueue(const driver_api::Api& api, driver_api::Place place)
      : api_(api), place_(std::move(place)) {
    In(api.create_stream, &stream_, driver_api::kNonBlocking);
    Find(begin_capture_, "cuStreamBeginCapture_v2", "hipStreamBeginCapture");
    Find(end_capture_, "cuStreamEndCapture", "hipStreamEndCapture");
    Find(instantiate_, "cuGraphInstantiateWithFlags",
         "hipGraphInstantiateWithFlags");
    Find(launch_graph_, "cuGraphLaunch", "hipGraphLaunch");
  }

  DeviceQueue queue() const override {
    return is_hip() ? DeviceQueue::Hip(stream_) : DeviceQueue::Cuda(stream_);
  }

  std::byte* Allocate(size_t bytes) override {
    void* address = nullptr;
    In(api_.allocate, &address, bytes);
    return static_cast<std::byte*>(address);
  }

  void Upload(std::byte* to, std::span<const std::byte> from) override {
    In(api_.copy_to_device, to, from.data(), from.size(), stream_);
  }

  std::vector<std::byte> Download(const std::byte* from,
                                  size_t bytes) override {
    std::vector<std::byte> to(bytes);
    In(api_.copy_to_host, to.data(), from, bytes, stream_);
    In(api_.await_stream, stream_);
    return to;
  }

  std::function<void()> Capture(const std::function<void()>& work) override {
    constexpr int kGlobalMode = 0;
    In(begin_capture_, stream_, kGlobalMode);
    work();
    void* graph = nullptr;
    {
      const driver_api::Api::Current current(api_, place_);
      if (!end_capture_(stream_, &graph).ok()) return nullptr;
    }
    void* executable = nullptr;
    In(instantiate_, &executable, graph, 0);
    return [this, executable] { In(launch_graph_, executable, stream_); };
  }

 private:
  template <typename... Parameters>
  using Function = driver_api::Api::Function<Parameters...>;

  bool is_hip() const {
    return std::string_view(api_.dialect().backend) == "hip";
  }

  static void Must(const absl::Status& status) {
    if (!status.ok()) throw absl::BadStatusOrAccess(status);
  }

  void Find(auto& function, const char* cuda, const char* hip) const {
    const char* const name = is_hip() ? hip : cuda;
    Must(function.Find(api_, name, name));
  }

  template <typename Call, typename... Arguments>
  void In(const Call& call, Arguments... arguments) const {
    const driver_api::Api::Current current(api_, place_);
    Must(call(arguments...));
  }

  const driver_api::Api& api_;
  const driver_api::Place place_;
  void* stream_ = nullptr;
  Function<void*, int> begin_capture_;
  Function<void*, void**> end_capture_;
  Function<void**, void*, uint64_t> instantiate_;
  Function<void*, void*> launch_graph_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<OwnQueue>> OpenStream(
    const absl::StatusOr<const driver_api::Api*>& api) {
  GAMMAD_RETURN_IF_ERROR(api.status());
  GAMMAD_ASSIGN_OR_RETURN(driver_api::Place place, (*api)->Retain(0));
  return std::make_unique<StreamQueue>(**api, std::move(place));
}

}  // namespace gammad
