// A caller of Level Zero, with the parts from which a wrong one can be made.
#ifndef GAMMAD_TESTS_DRIVERS_TESTS_ZE_CALLER_H_
#define GAMMAD_TESTS_DRIVERS_TESTS_ZE_CALLER_H_

#include <level_zero/ze_api.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <set>
#include <string>
#include <vector>

#include "tests/drivers/tests/caller.h"

namespace gammad::drivers {

// A zeroed descriptor or result.
template <typename T>
T Typed(ze_structure_type_t type) {
  T value = {};
  value.stype = type;
  return value;
}

// Initialises the loader. Null, or empty, if it finds no driver.
ze_driver_handle_t ZeDriver();
std::vector<ze_device_handle_t> ZeDevices();

// What the New methods make is destroyed with the caller.
class ZeCaller final : public Caller {
 public:
  static constexpr uint32_t kCopyOrdinal = 0;
  static constexpr uint32_t kComputeOrdinal = 1;

  // The context covers the `context_devices` from `device` on.
  explicit ZeCaller(int device, uint32_t context_devices = 1);
  ~ZeCaller() override;

  ze_context_handle_t context() const { return context_; }
  ze_device_handle_t device() const { return device_; }
  ze_module_handle_t module() const { return module_; }
  const std::string& build_log() const { return build_log_; }

  // Later kernels come from this module.
  bool LoadSpirv(const std::string& spirv);
  ze_kernel_handle_t NewKernel(const char* name);
  // With its group size and arguments set.
  ze_kernel_handle_t NewKernel(const char* name,
                               std::initializer_list<Value> arguments);
  ze_command_list_handle_t NewList(
      uint32_t ordinal = kComputeOrdinal,
      ze_command_queue_mode_t mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
      ze_device_handle_t other_device = nullptr);
  ze_event_pool_handle_t NewPool(ze_event_pool_flags_t flags);
  // Takes index 0 of `pool`, or of a new host-visible one.
  ze_event_handle_t NewEvent(
      ze_event_scope_flags_t scope = ZE_EVENT_SCOPE_FLAG_HOST,
      ze_event_pool_handle_t pool = nullptr);

  // The driver's own descriptor of `memory`, or -1.
  int DmaBufOf(const std::byte* memory);

  bool Load(Conversions conversions) override;
  std::byte* Allocate(size_t size) override;
  std::byte* AllocateHost(size_t size) override;
  void Free(std::byte* memory) override;
  std::byte* AllocateShared(size_t size, int& fd) override;
  std::byte* Import(int fd, size_t size) override;
  bool Pin(void* memory, size_t size) override;
  bool Unpin(void* memory) override;
  Group GroupOf(Kernel kernel) const override { return SpirvGroup(kernel); }
  void Launch(Kernel kernel, uint32_t groups,
              std::initializer_list<Value> arguments) override;
  // A kernel of the module that was loaded last.
  void Launch(const char* kernel, uint32_t groups,
              std::initializer_list<Value> arguments);
  void CopyToHost(void* to, const std::byte* from, size_t size) override;
  Progress Poll() override;

 private:
  template <typename Handle>
  Handle Own(Handle handle, ze_result_t (*destroy)(Handle));
  std::byte* Own(void* memory);
  std::byte* AllocateWith(const void* extension, size_t size);
  void AppendBarrier();

  ze_device_handle_t device_;
  ze_context_handle_t context_ = nullptr;
  ze_module_handle_t module_ = nullptr;
  Conversions conversions_ = Conversions::kSoftware;
  Module loaded_ = {kGamma, Operation::kFill};
  ze_command_list_handle_t list_ = nullptr;
  ze_event_handle_t last_event_ = nullptr;
  std::string build_log_;
  std::set<void*> memory_;
  std::vector<std::function<ze_result_t()>> destructors_;
};

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_TESTS_ZE_CALLER_H_
