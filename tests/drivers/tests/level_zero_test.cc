// The rules that only Level Zero has.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <level_zero/ze_api.h>
#include <unistd.h>

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tests/drivers/common/allocation.h"
#include "tests/drivers/tests/support.h"
#include "tests/drivers/tests/ze_caller.h"

namespace gammad::drivers {
namespace {

std::unique_ptr<Caller> Open(int device) {
  return std::make_unique<ZeCaller>(device);
}

INSTANTIATE_TEST_SUITE_P(LevelZero, DriverTest,
                         testing::Values(Backend{"ze", Open}));

// Such as "c1t2s": card 1, its second tile (0 is the card), a sub-device.
std::string Name(ze_device_handle_t device) {
  auto properties =
      Typed<ze_device_properties_t>(ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
  EXPECT_SUCCESS(zeDeviceGetProperties(device, &properties));
  return absl::StrFormat(
      "c%dt%d%s", properties.uuid.id[8], properties.uuid.id[15],
      (properties.flags & ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE) != 0 ? "s" : "");
}

// The names of a device and of its sub-devices.
std::string Describe(ze_device_handle_t device) {
  std::string text = Name(device);
  ze_device_handle_t parts[3];
  uint32_t count = 3;
  EXPECT_SUCCESS(zeDeviceGetSubDevices(device, &count, parts));
  for (uint32_t i = 0; i < count; ++i) text += ":" + Name(parts[i]);
  return text;
}

[[noreturn]] void ReportDevices(const char* hierarchy, const char* mask) {
  const ScopedVariable set_hierarchy("ZE_FLAT_DEVICE_HIERARCHY", hierarchy);
  const ScopedVariable set_mask("ZE_AFFINITY_MASK", mask);
  std::vector<std::string> devices;
  for (ze_device_handle_t device : ZeDevices())
    devices.push_back(Describe(device));
  Report(absl::StrJoin(devices, " "));
}

TEST(ZeTopologyTest, FollowsTheHierarchyAndTheMask) {
  EXPECT_REPORT(ReportDevices("FLAT", "11,2,0.1,12"), "c1t1 c5t2");
  EXPECT_REPORT(ReportDevices("misspelt", "2"), "c1t1");
  EXPECT_REPORT(ReportDevices("COMBINED", "2,3"), "c1t1s c1t2s");
  EXPECT_REPORT(ReportDevices("COMPOSITE", "2,0.1,6"), "c0t2 c2t0:c2t1s:c2t2s");
  EXPECT_REPORT(ReportDevices("FLAT", "0.1"), "");
}

TEST(ZeTopologyTest, TilesShareAddressesAndDomainsShareBuses) {
  std::set<std::string> tiles;
  std::set<std::pair<uint32_t, uint32_t>> addresses;
  std::set<uint32_t> buses;
  for (ze_device_handle_t device : ZeDevices()) {
    auto pci =
        Typed<ze_pci_ext_properties_t>(ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES);
    EXPECT_SUCCESS(zeDevicePciGetPropertiesExt(device, &pci));
    tiles.insert(Describe(device));
    addresses.emplace(pci.address.domain, pci.address.bus);
    buses.insert(pci.address.bus);
  }
  EXPECT_EQ(tiles.size(), 12);
  EXPECT_EQ(addresses.size(), 6);
  EXPECT_EQ(buses.size(), 3);
}

// As in count.cl.
struct Step {
  uint8_t unused;
  uint64_t size;
  uint32_t also_unused;
};

constexpr Step kStep = {0, uint64_t{1} << 40, 0};
constexpr std::byte kFilled{7};

class ZeTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(caller_.LoadSpirv(ReadFile(GAMMAD_SPIRV_COUNT)))
        << caller_.build_log();
  }

  ze_kernel_handle_t ReadyKernel() {
    return caller_.NewKernel("count", {kStep, memory_});
  }

  static ze_result_t Launch(ze_command_list_handle_t list,
                            ze_kernel_handle_t kernel,
                            ze_event_handle_t signal = nullptr) {
    const ze_group_count_t groups = {3, 1, 1};
    return zeCommandListAppendLaunchKernel(list, kernel, &groups, signal, 0,
                                           nullptr);
  }

  void Fill(ze_event_handle_t signal = nullptr) {
    EXPECT_SUCCESS(zeCommandListAppendMemoryFill(list_, memory_, &kFilled, 1, 8,
                                                 signal, 0, nullptr));
  }

  // Copies a byte to the host, waits for `signal`, and returns what it sees.
  std::byte Fetch(ze_command_list_handle_t list, ze_event_handle_t signal,
                  ze_event_handle_t wait = nullptr) {
    EXPECT_SUCCESS(zeCommandListAppendMemoryCopy(list, &fetched_, memory_, 1,
                                                 signal, wait ? 1 : 0, &wait));
    EXPECT_SUCCESS(zeEventHostSynchronize(signal, UINT64_MAX));
    return fetched_;
  }

  void Drain() {
    ze_event_handle_t drained = caller_.NewEvent();
    EXPECT_SUCCESS(zeCommandListAppendBarrier(list_, drained, 0, nullptr));
    EXPECT_SUCCESS(zeEventHostSynchronize(drained, UINT64_MAX));
  }

  ZeCaller caller_{0, /*context_devices=*/2};
  ze_command_list_handle_t list_ = caller_.NewList();
  ze_event_handle_t event_ = caller_.NewEvent();
  std::byte* memory_ = caller_.Allocate(8);
  std::byte fetched_{};
};

TEST_F(ZeTest, RunsAKernelWithLocalMemoryAndWideAtomics) {
  auto* const total = reinterpret_cast<uint64_t*>(caller_.AllocateHost(8));
  *total = 1;
  caller_.Launch("count", 5, {kStep, total});
  caller_.Wait();
  EXPECT_EQ(*total, 1 + kStep.size * 5 * 256);
}

TEST_F(ZeTest, OneListRunsOutOfOrder) {
  Fill();
  EXPECT_EQ(Fetch(list_, event_), kPoison);
  Drain();
}

TEST_F(ZeTest, BarrierOrdersItsOwnListOnly) {
  Fill();
  EXPECT_SUCCESS(zeCommandListAppendBarrier(list_, nullptr, 0, nullptr));
  EXPECT_EQ(Fetch(caller_.NewList(ZeCaller::kCopyOrdinal), event_), kPoison);
  EXPECT_EQ(Fetch(list_, caller_.NewEvent()), kFilled);
}

TEST_F(ZeTest, EventOrdersTwoLists) {
  ze_event_handle_t filled = caller_.NewEvent();
  Fill(filled);
  EXPECT_EQ(Fetch(caller_.NewList(ZeCaller::kCopyOrdinal), event_, filled),
            kFilled);
}

TEST_F(ZeTest, ResultsReachTheHostOnlyWithHostScope) {
  EXPECT_EQ(Fetch(list_, caller_.NewEvent(ZE_EVENT_SCOPE_FLAG_DEVICE)),
            std::byte{});
  Drain();
  EXPECT_EQ(fetched_, kPoison);
}

TEST_F(ZeTest, CatchesWrongUseOfEvents) {
  EXPECT_MISUSE(zeEventQueryStatus(caller_.NewEvent(ZE_EVENT_SCOPE_FLAG_HOST,
                                                    caller_.NewPool(0))),
                "not host-visible");
  ze_event_pool_handle_t pool = caller_.NewPool(0);
  caller_.NewEvent(0, pool);
  EXPECT_MISUSE(caller_.NewEvent(0, pool), "share index");
  EXPECT_MISUSE(zeCommandListAppendBarrier(list_, event_, 1, &event_),
                "own event");
  Fetch(list_, event_);
  EXPECT_MISUSE(Fill(event_), "without a reset");
  EXPECT_SUCCESS(zeEventHostReset(event_));
  EXPECT_EQ(zeEventQueryStatus(event_), ZE_RESULT_NOT_READY);
  Fetch(list_, event_);
}

TEST_F(ZeTest, CatchesDestroyingWhatIsInUse) {
  ze_event_pool_handle_t pool =
      caller_.NewPool(ZE_EVENT_POOL_FLAG_HOST_VISIBLE);
  ze_event_handle_t event = caller_.NewEvent(ZE_EVENT_SCOPE_FLAG_HOST, pool);
  ze_kernel_handle_t kernel = ReadyKernel();
  EXPECT_SUCCESS(Launch(list_, kernel, event));
  EXPECT_MISUSE(zeCommandListDestroy(list_), "list destroyed while in use");
  EXPECT_MISUSE(zeKernelDestroy(kernel), "kernel destroyed while in use");
  EXPECT_MISUSE(zeEventDestroy(event), "event destroyed while in use");
  EXPECT_MISUSE(zeEventHostReset(event), "event reset while in use");
  EXPECT_MISUSE(zeEventPoolDestroy(pool), "pool destroyed while in use");
  EXPECT_MISUSE(zeModuleDestroy(caller_.module()), "module destroyed while");
  EXPECT_MISUSE(zeContextDestroy(caller_.context()), "context destroyed while");
  Drain();
}

TEST_F(ZeTest, CatchesDestroyedHandles) {
  EXPECT_MISUSE((zeEventDestroy(event_), Fill(event_)), "unknown event handle");
}

TEST_F(ZeTest, CatchesObjectsOfAnotherContextOrDevice) {
  ZeCaller other(0);
  EXPECT_MISUSE(Launch(other.NewList(), ReadyKernel()),
                "module of another context");
  EXPECT_MISUSE(Fill(other.NewEvent()), "event of another context");
  EXPECT_MISUSE(other.Free(memory_), "memory of another context");
  const auto list_on = [this](int device) {
    return caller_.NewList(ZeCaller::kComputeOrdinal,
                           ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
                           ZeDevices()[device]);
  };
  EXPECT_MISUSE(Launch(list_on(1), ReadyKernel()), "module of another device");
  EXPECT_MISUSE(Fetch(list_on(1), event_), "memory of another device");
  EXPECT_MISUSE(list_on(2), "device outside the context");
}

TEST_F(ZeTest, CatchesWrongCopiesAndFills) {
  std::byte host[9];
  EXPECT_MISUSE(caller_.CopyToHost(host, memory_ + 1, 8), "out of bounds");
  EXPECT_MISUSE(caller_.CopyToHost(memory_, memory_ + 1, 2), "overlaps");
  EXPECT_EQ(
      zeCommandListAppendMemoryFill(caller_.NewList(ZeCaller::kCopyOrdinal),
                                    memory_, host, 4, 8, nullptr, 0, nullptr),
      ZE_RESULT_ERROR_INVALID_SIZE);
}

TEST_F(ZeTest, CatchesWrongLaunches) {
  ze_kernel_handle_t kernel = caller_.NewKernel("count");
  EXPECT_EQ(zeKernelSetArgumentValue(kernel, 0, sizeof(kStep) - 4, &kStep),
            ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE);
  EXPECT_EQ(zeKernelSetArgumentValue(kernel, 2, sizeof(kStep), &kStep),
            ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX);
  const void* const null = nullptr;
  EXPECT_EQ(zeKernelSetArgumentValue(kernel, 1, sizeof(null), &null),
            ZE_RESULT_ERROR_INVALID_ARGUMENT);
  EXPECT_SUCCESS(
      zeKernelSetArgumentValue(caller_.NewKernel("count"), 1, 8, nullptr));
  EXPECT_EQ(zeKernelSetGroupSize(kernel, 128, 1, 1),
            ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION);
  EXPECT_MISUSE(Launch(list_, kernel), "without a group size");
  EXPECT_MISUSE(caller_.Launch("count", 1, {kStep}), "without argument 1");
  EXPECT_MISUSE(caller_.Launch("count", 0, {kStep, memory_}), "no groups");
  EXPECT_MISUSE(Launch(caller_.NewList(ZeCaller::kCopyOrdinal), ReadyKernel()),
                "copy-only list");
}

TEST_F(ZeTest, CatchesTwoThreadsOnOneKernel) {
  ze_kernel_handle_t kernel = ReadyKernel();
  const auto set_on_another_thread = [kernel] {
    std::thread(zeKernelSetArgumentValue, kernel, 0, sizeof(kStep), &kStep)
        .join();
  };
  EXPECT_MISUSE(set_on_another_thread(), "kernel used by two threads");
  // Handing a kernel over between launches is allowed.
  EXPECT_SUCCESS(Launch(list_, kernel));
  set_on_another_thread();
  Drain();
}

TEST_F(ZeTest, CatchesTwoThreadsOnOneList) {
  ze_command_list_handle_t list = caller_.NewList(
      ZeCaller::kComputeOrdinal, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
  // Nothing signals the event, so whichever thread comes first stays inside.
  const auto append = [&] {
    zeCommandListAppendBarrier(list, nullptr, 1, &event_);
  };
  EXPECT_MISUSE((std::thread(append).detach(), append()),
                "list used by two threads");
}

TEST_F(ZeTest, CatchesAMissingStructureType) {
  ze_device_properties_t properties = {};
  EXPECT_MISUSE(zeDeviceGetProperties(caller_.device(), &properties), "stype");
}

TEST_F(ZeTest, RefusesBadModulesAndUnknownKernels) {
  auto desc = Typed<ze_kernel_desc_t>(ZE_STRUCTURE_TYPE_KERNEL_DESC);
  desc.pKernelName = "gammad_fill";
  ze_kernel_handle_t kernel = nullptr;
  EXPECT_EQ(zeKernelCreate(caller_.module(), &desc, &kernel),
            ZE_RESULT_ERROR_INVALID_KERNEL_NAME);
  EXPECT_FALSE(caller_.LoadSpirv(std::string(40, 'x')));
  EXPECT_EQ(caller_.build_log(), "not SPIR-V");
  std::string newer = ReadFile(GAMMAD_SPIRV_COUNT);
  newer[5] = 4;  // The minor version.
  EXPECT_FALSE(caller_.LoadSpirv(newer));
  EXPECT_EQ(caller_.build_log(), "unsupported SPIR-V version");
}

TEST_F(ZeTest, TellsWhereMemoryIs) {
  auto properties = Typed<ze_memory_allocation_properties_t>(
      ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES);
  ze_device_handle_t device = nullptr;
  const auto type_of = [&](const void* address) {
    EXPECT_SUCCESS(zeMemGetAllocProperties(caller_.context(), address,
                                           &properties, &device));
    return properties.type;
  };
  EXPECT_EQ(type_of(&fetched_), ZE_MEMORY_TYPE_UNKNOWN);
  EXPECT_EQ(type_of(caller_.AllocateHost(1)), ZE_MEMORY_TYPE_HOST);
  EXPECT_EQ(type_of(memory_ + 7), ZE_MEMORY_TYPE_DEVICE);
  EXPECT_EQ(device, caller_.device());
}

TEST_F(ZeTest, TheExportedDescriptorStaysTheDrivers) {
  EXPECT_EQ(caller_.DmaBufOf(memory_), -1);
  int copy = -1;
  std::byte* const shared = caller_.AllocateShared(8, copy);
  close(copy);
  const int fd = caller_.DmaBufOf(shared);
  EXPECT_EQ(caller_.DmaBufOf(shared + 1), fd);
  EXPECT_MISUSE((close(fd), caller_.Free(shared)),
                "closed the driver's dma-buf");
  EXPECT_NE(fcntl(fd, F_GETFD), -1);
  caller_.Free(shared);
  EXPECT_EQ(fcntl(fd, F_GETFD), -1);
}

TEST_F(ZeTest, OneReleaseEndsRepeatedImportsOfHostMemory) {
  std::byte host[8];
  EXPECT_TRUE(caller_.Pin(host, 8));
  EXPECT_TRUE(caller_.Pin(host, 8));
  EXPECT_TRUE(caller_.Pin(host + 2, 4));
  EXPECT_TRUE(caller_.Unpin(host + 2));
  EXPECT_FALSE(caller_.Unpin(host));
}

TEST_F(ZeTest, NoF64HidesTheFlagAndFailsTheBuild) {
  auto properties = Typed<ze_device_module_properties_t>(
      ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES);
  EXPECT_SUCCESS(zeDeviceGetModuleProperties(caller_.device(), &properties));
  EXPECT_NE(properties.flags & ZE_DEVICE_MODULE_FLAG_FP64, 0);
  const ScopedFaults faults("ze:0=no-f64");
  EXPECT_SUCCESS(zeDeviceGetModuleProperties(caller_.device(), &properties));
  EXPECT_EQ(properties.flags & ZE_DEVICE_MODULE_FLAG_FP64, 0);
  EXPECT_FALSE(caller_.Load(Conversions::kSoftware));
}

TEST_F(ZeTest, OnlyALongWaitOrTheStatusRevealsALoss) {
  {
    const ScopedFaults faults("ze:0=lost");
    EXPECT_SUCCESS(Launch(list_, ReadyKernel(), event_));
  }
  EXPECT_EQ(zeEventHostSynchronize(event_, 50'000'000), ZE_RESULT_NOT_READY);
  EXPECT_EQ(zeEventHostSynchronize(event_, UINT64_MAX),
            ZE_RESULT_ERROR_DEVICE_LOST);
  EXPECT_EQ(zeEventQueryStatus(event_), ZE_RESULT_NOT_READY);
  EXPECT_EQ(zeDeviceGetStatus(caller_.device()), ZE_RESULT_ERROR_DEVICE_LOST);
  EXPECT_EQ(Launch(list_, ReadyKernel()), ZE_RESULT_ERROR_DEVICE_LOST);
}

TEST(ZeRecoveryTest, NeedsTheFaultAndTheContextToGo) {
  auto caller = std::make_unique<ZeCaller>(3);
  ze_device_handle_t device = caller->device();
  {
    const ScopedFaults faults("ze:3=lost");
    EXPECT_EQ(caller->Allocate(8), nullptr);
  }
  EXPECT_EQ(zeDeviceGetStatus(device), ZE_RESULT_ERROR_DEVICE_LOST);
  caller.reset();
  EXPECT_SUCCESS(zeDeviceGetStatus(device));
}

}  // namespace
}  // namespace gammad::drivers
