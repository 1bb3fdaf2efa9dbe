#ifndef GAMMAD_ENGINE_DRIVER_API_CONTEXT_H_
#define GAMMAD_ENGINE_DRIVER_API_CONTEXT_H_

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "engine/driver_api/api.h"
#include "engine/gpu/gpu_context.h"

namespace gammad::driver_api {

// A place, and the modules loaded there. A vendor says how to load one.
class Context : public GpuContext,
                public std::enable_shared_from_this<Context> {
 public:
  struct Function {
    void* handle;
    Grid grid;
  };

  Context(const Api& api, Place place) : api_(api), place_(std::move(place)) {}
  ~Context() override;

  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  const Api& api() const { return api_; }
  int device() const { return place_.device; }
  [[nodiscard]] Api::Current MakeCurrent() const { return {api_, place_}; }

  // Loads its module the first time.
  absl::StatusOr<Function> Find(KernelId id, Conversions conversions);

  absl::StatusOr<Buffer> Allocate(Memory memory, size_t bytes) override;
  absl::StatusOr<SharedBuffer> AllocateShared(size_t bytes) override;
  Buffer Pin(Buffer memory, size_t bytes) override;
  absl::StatusOr<std::unique_ptr<CommandStream>> NewStream(
      Conversions conversions) override;

 protected:
  struct Loaded {
    void* module = nullptr;
    Binary image = {};  // If the driver goes on reading it.
  };

 private:
  // The place is current in both.
  virtual absl::StatusOr<Loaded> Load(const std::string& image_name) = 0;
  virtual absl::StatusOr<Group> ReadyGroup(void* function, Kernel kernel,
                                           Conversions conversions) = 0;

  absl::StatusOr<void*> GetModule(const std::string& image_name);

  const Api& api_;
  const Place place_;
  absl::Mutex mutex_;
  std::map<std::string, Loaded> modules_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gammad::driver_api

#endif  // GAMMAD_ENGINE_DRIVER_API_CONTEXT_H_
