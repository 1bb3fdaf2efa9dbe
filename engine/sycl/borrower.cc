// The engine in a caller's SYCL context.

#include <algorithm>
#include <array>
#include <future>
#include <map>
#include <thread>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "common/status_macros.h"
#include "engine/gpu/gpu_device.h"
#include "engine/in_process/borrowed.h"
#include "engine/sycl/find_bridge.h"

namespace gammad {
namespace through_sycl {
namespace {

using Handle = std::shared_ptr<void>;

absl::Status ToStatus(const char* error) {
  return error == nullptr ? absl::OkStatus()
                          : absl::InternalError(absl::StrCat("SYCL: ", error));
}

absl::StatusOr<Handle> OpenQueue(const SyclBridge& bridge, void* like) {
  void* queue = nullptr;
  GAMMAD_RETURN_IF_ERROR(ToStatus(bridge.open(like, &queue)));
  return Handle(queue, bridge.close);
}

// Its queue keeps the caller's context alive, so no other can take its key.
class Context final : public GpuContext {
 public:
  Context(const SyclBridge& bridge, Handle queue, uint32_t lanes)
      : bridge_(bridge), queue_(std::move(queue)), lanes_(lanes) {}

  absl::StatusOr<Buffer> Allocate(Memory memory, size_t bytes) override {
    void* data = nullptr;
    GAMMAD_RETURN_IF_ERROR(ToStatus(
        bridge_.allocate(queue_.get(), memory == Memory::kHost, bytes, &data)));
    if (data == nullptr) return absl::ResourceExhaustedError("out of memory");
    return Buffer(static_cast<std::byte*>(data),
                  [free = bridge_.free, queue = queue_](void* allocation) {
                    free(queue.get(), allocation);
                  });
  }

  absl::StatusOr<SharedBuffer> AllocateShared(size_t) override {
    return absl::UnimplementedError("SYCL memory is not shared");
  }
  Buffer Pin(Buffer memory, size_t) override { return memory; }

  absl::StatusOr<std::unique_ptr<CommandStream>> NewStream(
      Conversions conversions) override;

 private:
  friend class Stream;

  absl::StatusOr<Handle> NewKernel(KernelId id, Conversions conversions) {
    const std::string name = ImageName(ModuleOf(id), conversions);
    const absl::MutexLock lock(&mutex_);
    Handle& module = modules_[name];
    void* made = nullptr;
    if (module == nullptr) {
      const std::vector<uint8_t> spirv = Unpack(PackedSpirv(name));
      GAMMAD_RETURN_IF_ERROR(ToStatus(
          bridge_.build(queue_.get(), spirv.data(), spirv.size(), &made)));
      module = Handle(made, bridge_.free_module);
    }
    GAMMAD_RETURN_IF_ERROR(
        ToStatus(bridge_.find(module.get(), NameOf(id.kernel), &made)));
    return Handle(made, bridge_.free_kernel);
  }

  const SyclBridge& bridge_;
  const Handle queue_;
  const uint32_t lanes_;
  absl::Mutex mutex_;
  std::map<std::string, Handle> modules_ ABSL_GUARDED_BY(mutex_);
};

// Its context outlives it.
class Stream final : public CommandStream {
 public:
  Stream(Context& context, Handle queue, Conversions conversions)
      : context_(context),
        bridge_(context.bridge_),
        queue_(std::move(queue)),
        conversions_(conversions) {}

  absl::StatusOr<Grid> Load(KernelId id) override {
    Handle& kernel = kernels_[id.index()];
    if (kernel == nullptr) {
      GAMMAD_ASSIGN_OR_RETURN(kernel, context_.NewKernel(id, conversions_));
    }
    const Group group = SpirvGroup(id.kernel);
    return Grid{group, std::max(1U, context_.lanes_ / group.threads)};
  }

  absl::Status Launch(const CallersQueue& on, KernelId id, uint32_t groups,
                      std::span<const KernelArgument> arguments) override {
    absl::InlinedVector<SyclBridge::Argument, 10> plain;
    for (const KernelArgument& argument : arguments)
      plain.push_back({argument.data, argument.size, argument.is_pointer});
    return ToStatus(bridge_.launch(
        on ? *on : OwnQueue(), kernels_[id.index()].get(), groups,
        SpirvGroup(id.kernel).threads, plain.data(), plain.size()));
  }

  absl::Status CopyToHost(void* to, const void* from, size_t bytes) override {
    return ToStatus(bridge_.copy(OwnQueue(), to, from, bytes));
  }
  absl::Status CopyToDevice(void* to, const void* from, size_t bytes) override {
    return CopyToHost(to, from, bytes);  // The pointers give the direction.
  }
  absl::Status Zero(void* to, size_t bytes) override {
    return ToStatus(bridge_.zero(OwnQueue(), to, bytes));
  }

  // A runtime may hold commands back until they are awaited, and its wait has
  // no time limit. So another thread waits, and this polls that one.
  absl::StatusOr<bool> Finished() override {
    if (idle_) return true;
    if (!awaited_.valid()) {
      std::packaged_task wait([wait = bridge_.wait, queue = queue_] {
        return ToStatus(wait(queue.get()));
      });
      awaited_ = wait.get_future();
      std::thread(std::move(wait)).detach();
    }
    if (awaited_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
      return false;
    GAMMAD_RETURN_IF_ERROR(awaited_.get());
    return idle_ = true;
  }

 private:
  // For a new command, which an earlier wait does not cover.
  void* OwnQueue() {
    awaited_ = {};
    idle_ = false;
    return queue_.get();
  }

  Context& context_;
  const SyclBridge& bridge_;
  const Handle queue_;
  const Conversions conversions_;
  std::array<Handle, KernelId::kCount> kernels_;
  std::future<absl::Status> awaited_;
  bool idle_ = true;
};

absl::StatusOr<std::unique_ptr<CommandStream>> Context::NewStream(
    Conversions conversions) {
  GAMMAD_ASSIGN_OR_RETURN(Handle queue, OpenQueue(bridge_, queue_.get()));
  return std::make_unique<Stream>(*this, std::move(queue), conversions);
}

class BorrowedContext final : public Borrowed {
 public:
  BorrowedContext(DeviceInfo info, std::shared_ptr<Context> context,
                  const SyclBridge& bridge)
      : Borrowed(std::move(info), std::move(context)), bridge_(bridge) {}

  bool CanReach(void* queue, const void* address) override {
    return bridge_.is_usm(queue, address);
  }
  bool IsRecording(void* queue) override { return bridge_.is_recording(queue); }
  absl::Status Await(void* queue) override {
    return ToStatus(bridge_.wait(queue));
  }

 private:
  const SyclBridge& bridge_;
};

absl::StatusOr<const SyclBridge*> BridgeFor(const DeviceQueue& queue) {
  if (queue.handle == nullptr)
    return absl::InvalidArgumentError("the SYCL queue is null");
  return queue.bridge != nullptr ? queue.bridge : FindSyclBridge();
}

absl::StatusOr<ContextKey> Identify(const DeviceQueue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(const SyclBridge* bridge, BridgeFor(queue));
  uint64_t key[2] = {};
  bridge->identify(queue.handle, key);
  return ContextKey(key[0], key[1]);
}

absl::StatusOr<std::unique_ptr<Borrowed>> Borrow(const DeviceQueue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(const SyclBridge* bridge, BridgeFor(queue));
  SyclBridge::Description description{};
  GAMMAD_RETURN_IF_ERROR(
      ToStatus(bridge->describe(queue.handle, &description)));
  GAMMAD_ASSIGN_OR_RETURN(Handle own, OpenQueue(*bridge, queue.handle));
  DeviceInfo info = GpuInfo("sycl", 0);
  info.id = "sycl";
  info.name = description.name;
  if (!description.has_f64) info.unusable = kHasNoF64;
  return std::make_unique<BorrowedContext>(
      std::move(info),
      std::make_shared<Context>(*bridge, std::move(own), description.lanes),
      *bridge);
}

}  // namespace
}  // namespace through_sycl

Borrower SyclBorrower() {
  return {through_sycl::Identify, through_sycl::Borrow};
}

}  // namespace gammad
