#include "tests/drivers/tests/ze_caller.h"

#include <unistd.h>

#include "tests/drivers/tests/support.h"

namespace gammad::drivers {
namespace {

template <typename... Arguments>
bool CallExtension(const char* name, Arguments... arguments) {
  void* function = nullptr;
  EXPECT_SUCCESS(
      zeDriverGetExtensionFunctionAddress(ZeDriver(), name, &function));
  using Function = ze_result_t (*)(ze_driver_handle_t, Arguments...);
  return reinterpret_cast<Function>(function)(ZeDriver(), arguments...) ==
         ZE_RESULT_SUCCESS;
}

template <typename T>
T ForDmaBuf(ze_structure_type_t type) {
  auto value = Typed<T>(type);
  value.flags = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
  return value;
}

}  // namespace

ze_driver_handle_t ZeDriver() {
  const ScopedVariable drivers("ZE_ENABLE_ALT_DRIVERS", GAMMAD_ZE_TEST_DRIVER);
  ze_driver_handle_t driver = nullptr;
  uint32_t count = 1;
  if (zeInit(ZE_INIT_FLAG_GPU_ONLY) == ZE_RESULT_SUCCESS) {
    EXPECT_SUCCESS(zeDriverGet(&count, &driver));
  }
  return driver;
}

std::vector<ze_device_handle_t> ZeDevices() {
  ze_driver_handle_t driver = ZeDriver();
  if (driver == nullptr) return {};
  uint32_t count = 0;
  EXPECT_SUCCESS(zeDeviceGet(driver, &count, nullptr));
  std::vector<ze_device_handle_t> devices(count);
  EXPECT_SUCCESS(zeDeviceGet(driver, &count, devices.data()));
  return devices;
}

template <typename Handle>
Handle ZeCaller::Own(Handle handle, ze_result_t (*destroy)(Handle)) {
  destructors_.emplace_back([=] { return destroy(handle); });
  return handle;
}

std::byte* ZeCaller::Own(void* memory) {
  if (memory != nullptr) memory_.insert(memory);
  return static_cast<std::byte*>(memory);
}

ZeCaller::ZeCaller(int device, uint32_t context_devices)
    : device_(ZeDevices().at(device)) {
  const auto desc = Typed<ze_context_desc_t>(ZE_STRUCTURE_TYPE_CONTEXT_DESC);
  EXPECT_SUCCESS(zeContextCreateEx(ZeDriver(), &desc, context_devices,
                                   &ZeDevices()[device], &context_));
  Own(context_, zeContextDestroy);
  list_ = NewList();
}

ZeCaller::~ZeCaller() {
  for (void* memory : memory_) EXPECT_SUCCESS(zeMemFree(context_, memory));
  for (; !destructors_.empty(); destructors_.pop_back()) {
    EXPECT_SUCCESS(destructors_.back()());
  }
}

bool ZeCaller::LoadSpirv(const std::string& spirv) {
  auto desc = Typed<ze_module_desc_t>(ZE_STRUCTURE_TYPE_MODULE_DESC);
  desc.format = ZE_MODULE_FORMAT_IL_SPIRV;
  desc.inputSize = spirv.size();
  desc.pInputModule = reinterpret_cast<const uint8_t*>(spirv.data());
  ze_module_build_log_handle_t log = nullptr;
  const ze_result_t result =
      zeModuleCreate(context_, device_, &desc, &module_, &log);
  size_t size = 0;
  EXPECT_SUCCESS(zeModuleBuildLogGetString(log, &size, nullptr));
  build_log_.resize(size - 1);
  EXPECT_SUCCESS(zeModuleBuildLogGetString(log, &size, build_log_.data()));
  EXPECT_SUCCESS(zeModuleBuildLogDestroy(log));
  if (result != ZE_RESULT_SUCCESS) return false;
  Own(module_, zeModuleDestroy);
  return true;
}

ze_kernel_handle_t ZeCaller::NewKernel(const char* name) {
  auto desc = Typed<ze_kernel_desc_t>(ZE_STRUCTURE_TYPE_KERNEL_DESC);
  desc.pKernelName = name;
  ze_kernel_handle_t kernel = nullptr;
  EXPECT_SUCCESS(zeKernelCreate(module_, &desc, &kernel));
  return Own(kernel, zeKernelDestroy);
}

ze_kernel_handle_t ZeCaller::NewKernel(const char* name,
                                       std::initializer_list<Value> arguments) {
  ze_kernel_handle_t kernel = NewKernel(name);
  auto properties =
      Typed<ze_kernel_properties_t>(ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES);
  EXPECT_SUCCESS(zeKernelGetProperties(kernel, &properties));
  EXPECT_SUCCESS(
      zeKernelSetGroupSize(kernel, properties.requiredGroupSizeX, 1, 1));
  uint32_t index = 0;
  for (const Value& value : arguments) {
    EXPECT_SUCCESS(
        zeKernelSetArgumentValue(kernel, index++, value.size, value.data));
  }
  return kernel;
}

ze_command_list_handle_t ZeCaller::NewList(uint32_t ordinal,
                                           ze_command_queue_mode_t mode,
                                           ze_device_handle_t other_device) {
  auto desc =
      Typed<ze_command_queue_desc_t>(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
  desc.ordinal = ordinal;
  desc.mode = mode;
  ze_command_list_handle_t list = nullptr;
  EXPECT_SUCCESS(zeCommandListCreateImmediate(
      context_, other_device != nullptr ? other_device : device_, &desc,
      &list));
  return Own(list, zeCommandListDestroy);
}

ze_event_pool_handle_t ZeCaller::NewPool(ze_event_pool_flags_t flags) {
  auto desc = Typed<ze_event_pool_desc_t>(ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
  desc.flags = flags;
  desc.count = 1;
  ze_event_pool_handle_t pool = nullptr;
  EXPECT_SUCCESS(zeEventPoolCreate(context_, &desc, 0, nullptr, &pool));
  return Own(pool, zeEventPoolDestroy);
}

ze_event_handle_t ZeCaller::NewEvent(ze_event_scope_flags_t scope,
                                     ze_event_pool_handle_t pool) {
  if (pool == nullptr) pool = NewPool(ZE_EVENT_POOL_FLAG_HOST_VISIBLE);
  auto desc = Typed<ze_event_desc_t>(ZE_STRUCTURE_TYPE_EVENT_DESC);
  desc.signal = scope;
  ze_event_handle_t event = nullptr;
  EXPECT_SUCCESS(zeEventCreate(pool, &desc, &event));
  return Own(event, zeEventDestroy);
}

bool ZeCaller::Load(Conversions conversions) {
  conversions_ = conversions;
  loaded_ = {kGamma, Operation::kFill};
  return LoadSpirv(ReadModule(loaded_, conversions, ".spv"));
}

std::byte* ZeCaller::Allocate(size_t size) {
  return AllocateWith(nullptr, size);
}

std::byte* ZeCaller::AllocateWith(const void* extension, size_t size) {
  auto desc = Typed<ze_device_mem_alloc_desc_t>(
      ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
  desc.pNext = extension;
  void* memory = nullptr;
  zeMemAllocDevice(context_, &desc, size, 0, device_, &memory);
  return Own(memory);
}

std::byte* ZeCaller::AllocateHost(size_t size) {
  const auto desc =
      Typed<ze_host_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
  void* memory = nullptr;
  zeMemAllocHost(context_, &desc, size, 0, &memory);
  return Own(memory);
}

void ZeCaller::Free(std::byte* memory) {
  EXPECT_SUCCESS(zeMemFree(context_, memory));
  memory_.erase(memory);
}

int ZeCaller::DmaBufOf(const std::byte* memory) {
  auto request = ForDmaBuf<ze_external_memory_export_fd_t>(
      ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD);
  auto properties = Typed<ze_memory_allocation_properties_t>(
      ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES);
  properties.pNext = &request;
  return zeMemGetAllocProperties(context_, memory, &properties, nullptr) ==
                 ZE_RESULT_SUCCESS
             ? request.fd
             : -1;
}

std::byte* ZeCaller::AllocateShared(size_t size, int& fd) {
  const auto request = ForDmaBuf<ze_external_memory_export_desc_t>(
      ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC);
  std::byte* const memory = AllocateWith(&request, size);
  fd = dup(DmaBufOf(memory));
  return memory;
}

std::byte* ZeCaller::Import(int fd, size_t size) {
  auto request = ForDmaBuf<ze_external_memory_import_fd_t>(
      ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD);
  request.fd = fd;
  return AllocateWith(&request, size);
}

bool ZeCaller::Pin(void* memory, size_t size) {
  return CallExtension("zexDriverImportExternalPointer", memory, size);
}

bool ZeCaller::Unpin(void* memory) {
  return CallExtension("zexDriverReleaseImportedPointer", memory);
}

void ZeCaller::Launch(Kernel kernel, uint32_t groups,
                      std::initializer_list<Value> arguments) {
  if (std::exchange(loaded_, ModuleOf({kGamma, kernel})) !=
      ModuleOf({kGamma, kernel})) {
    EXPECT_TRUE(LoadSpirv(ReadModule(loaded_, conversions_, ".spv")));
  }
  Launch(NameOf(kernel), groups, arguments);
}

void ZeCaller::Launch(const char* kernel, uint32_t groups,
                      std::initializer_list<Value> arguments) {
  const ze_group_count_t count = {groups, 1, 1};
  EXPECT_SUCCESS(zeCommandListAppendLaunchKernel(
      list_, NewKernel(kernel, arguments), &count, nullptr, 0, nullptr));
  AppendBarrier();
}

void ZeCaller::CopyToHost(void* to, const std::byte* from, size_t size) {
  EXPECT_SUCCESS(zeCommandListAppendMemoryCopy(list_, to, from, size, nullptr,
                                               0, nullptr));
  AppendBarrier();
}

Progress ZeCaller::Poll() {
  if (zeEventQueryStatus(last_event_) == ZE_RESULT_SUCCESS)
    return Progress::kDone;
  return zeDeviceGetStatus(device_) == ZE_RESULT_SUCCESS ? Progress::kRunning
                                                         : Progress::kLost;
}

void ZeCaller::AppendBarrier() {
  last_event_ = NewEvent();
  EXPECT_SUCCESS(zeCommandListAppendBarrier(list_, last_event_, 0, nullptr));
}

}  // namespace gammad::drivers
