// The CommandStream that Context::NewStream gives.
#include <array>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "common/status_macros.h"
#include "engine/driver_api/context.h"
#include "engine/gpu/command_stream.h"

namespace gammad::driver_api {
namespace {

class Stream final : public CommandStream {
 public:
  Stream(std::shared_ptr<Context> context, Conversions conversions)
      : context_(std::move(context)),
        api_(context_->api()),
        conversions_(conversions) {}

  ~Stream() override {
    const auto current = context_->MakeCurrent();
    if (stream_ != nullptr) api_.destroy_stream(stream_).IgnoreError();
  }

  absl::Status Open() {
    const auto current = context_->MakeCurrent();
    return api_.create_stream(&stream_, kNonBlocking);
  }

  absl::StatusOr<Grid> Load(KernelId id) override {
    Context::Function& function = functions_[id.index()];
    if (function.handle == nullptr) {
      GAMMAD_ASSIGN_OR_RETURN(function, context_->Find(id, conversions_));
    }
    return function.grid;
  }

  absl::Status Launch(const CallersQueue& on, KernelId id, uint32_t groups,
                      std::span<const KernelArgument> arguments) override {
    absl::InlinedVector<void*, 10> pointers;
    for (const KernelArgument& argument : arguments) {
      pointers.push_back(const_cast<void*>(argument.data));
    }
    const auto current = context_->MakeCurrent();
    const auto& [handle, grid] = functions_[id.index()];
    return api_.launch(handle, groups, 1, 1, grid.group.threads, 1, 1,
                       grid.group.local_bytes, on.value_or(stream_),
                       pointers.data(), nullptr);
  }

  absl::Status CopyToHost(void* to, const void* from, size_t bytes) override {
    const auto current = context_->MakeCurrent();
    return api_.copy_to_host(to, from, bytes, stream_);
  }

  absl::Status CopyToDevice(void* to, const void* from, size_t bytes) override {
    const auto current = context_->MakeCurrent();
    return api_.copy_to_device(to, from, bytes, stream_);
  }

  absl::Status Zero(void* to, size_t bytes) override {
    const auto current = context_->MakeCurrent();
    return api_.set_bytes(to, 0, bytes, stream_);
  }

  absl::StatusOr<bool> Finished() override {
    const auto current = context_->MakeCurrent();
    const int result = api_.query_stream.plain(stream_);
    if (result == kNotReady) return false;
    GAMMAD_RETURN_IF_ERROR(api_.query_stream.ToStatus(result));
    return true;
  }

 private:
  std::shared_ptr<Context> context_;
  const Api& api_;
  const Conversions conversions_;
  std::array<Context::Function, KernelId::kCount> functions_{};
  void* stream_ = nullptr;
};

}  // namespace

absl::StatusOr<std::unique_ptr<CommandStream>> Context::NewStream(
    Conversions conversions) {
  auto stream = std::make_unique<Stream>(shared_from_this(), conversions);
  GAMMAD_RETURN_IF_ERROR(stream->Open());
  return stream;
}

}  // namespace gammad::driver_api
