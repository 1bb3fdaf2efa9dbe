// The rules that only CUDA has.
#include <cuda.h>
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernels/work/work.h"
#include "tests/drivers/common/allocation.h"
#include "tests/drivers/cuda/device.h"
#include "tests/drivers/cuda/fatbin_format.h"
#include "tests/drivers/tests/caller.h"
#include "tests/drivers/tests/support.h"
#include "tests/support/gamma_spec.h"

namespace gammad::drivers::cuda {
namespace {

CUdeviceptr OnDevice(const std::byte* address) {
  return std::bit_cast<CUdeviceptr>(address);
}

constexpr uint32_t kGroupSize = 256;  // The fill kernel's.
constexpr auto kSharedLimit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
constexpr auto kShareable = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

CUmemAllocationProp PropertiesOn(CUdevice device,
                                 CUmemAllocationHandleType handle_type) {
  CUmemAllocationProp properties = {};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.requestedHandleTypes = handle_type;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
  return properties;
}

// Every method leaves the caller's context current.
class CudaCaller final : public Caller {
 public:
  explicit CudaCaller(CUdevice device) : device_(device) {
    EXPECT_SUCCESS(cuInit(0));
    EXPECT_SUCCESS(cuDevicePrimaryCtxRetain(&context_, device));
    Enter();
    EXPECT_SUCCESS(cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING));
  }
  ~CudaCaller() override {
    while (!mappings_.empty()) Free(mappings_.begin()->first);
    EXPECT_SUCCESS(cuDevicePrimaryCtxRelease(device_));
  }

  CUcontext context() const { return context_; }
  CUstream stream() const { return stream_; }
  CUmodule module() const { return module_; }

  void Enter() { EXPECT_SUCCESS(cuCtxSetCurrent(context_)); }

  CUfunction Function(Kernel kernel) {
    Enter();
    if (std::exchange(loaded_, ModuleOf({kGamma, kernel})) !=
        ModuleOf({kGamma, kernel})) {
      EXPECT_TRUE(LoadModule());
    }
    CUfunction function = nullptr;
    EXPECT_SUCCESS(
        cuModuleGetFunction(&function, module_, gammad::NameOf(kernel)));
    return function;
  }

  // Takes `handle` and grants no access. Returns null on failure.
  std::byte* Map(CUmemGenericAllocationHandle handle, size_t size) {
    CUdeviceptr pointer = 0;
    EXPECT_SUCCESS(cuMemAddressReserve(&pointer, size, 0, 0, 0));
    const CUresult error = cuMemMap(pointer, size, 0, handle, 0);
    EXPECT_SUCCESS(cuMemRelease(handle));
    if (error != CUDA_SUCCESS) {
      EXPECT_SUCCESS(cuMemAddressFree(pointer, size));
      return nullptr;
    }
    return mappings_.emplace(std::bit_cast<std::byte*>(pointer), size)
        .first->first;
  }

  bool Grant(std::byte* mapping, CUmemAccess_flags flags) {
    const CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, device_},
                                    flags};
    return cuMemSetAccess(OnDevice(mapping), mappings_.at(mapping), &access,
                          1) == CUDA_SUCCESS;
  }

  bool Load(Conversions conversions) override {
    Enter();
    conversions_ = conversions;
    loaded_ = {kGamma, Operation::kFill};
    return LoadModule();
  }

  std::byte* Allocate(size_t size) override {
    Enter();
    CUdeviceptr memory = 0;
    cuMemAlloc(&memory, size);
    return std::bit_cast<std::byte*>(memory);
  }

  std::byte* AllocateHost(size_t size) override {
    Enter();
    void* memory = nullptr;
    cuMemHostAlloc(&memory, size, 0);
    return static_cast<std::byte*>(memory);
  }

  void Free(std::byte* memory) override {
    Enter();
    if (const auto mapping = mappings_.extract(memory)) {
      EXPECT_SUCCESS(cuMemUnmap(OnDevice(memory), mapping.mapped()));
      EXPECT_SUCCESS(cuMemAddressFree(OnDevice(memory), mapping.mapped()));
    } else {
      EXPECT_SUCCESS(cuMemFree(OnDevice(memory)));
    }
  }

  std::byte* AllocateShared(size_t size, int& fd) override {
    Enter();
    const CUmemAllocationProp properties = PropertiesOn(device_, kShareable);
    CUmemGenericAllocationHandle handle = 0;
    EXPECT_SUCCESS(cuMemCreate(&handle, size, &properties, 0));
    EXPECT_SUCCESS(cuMemExportToShareableHandle(&fd, handle, kShareable, 0));
    std::byte* const memory = Map(handle, size);
    EXPECT_TRUE(Grant(memory, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));
    return memory;
  }

  std::byte* Import(int fd, size_t size) override {
    Enter();
    CUmemGenericAllocationHandle handle = 0;
    if (cuMemImportFromShareableHandle(&handle,
                                       std::bit_cast<void*>(intptr_t{fd}),
                                       kShareable) != CUDA_SUCCESS) {
      return nullptr;
    }
    std::byte* const memory = Map(handle, size);
    return memory != nullptr && Grant(memory, CU_MEM_ACCESS_FLAGS_PROT_READ)
               ? memory
               : nullptr;
  }

  bool Pin(void* memory, size_t size) override {
    Enter();
    return cuMemHostRegister(memory, size, CU_MEMHOSTREGISTER_PORTABLE) ==
           CUDA_SUCCESS;
  }

  bool Unpin(void* memory) override {
    Enter();
    return cuMemHostUnregister(memory) == CUDA_SUCCESS;
  }

  Group GroupOf(Kernel kernel) const override {
    return CudaGroup(kernel, conversions_, kMostSharedBytes);
  }

  void Launch(Kernel kernel, uint32_t groups,
              std::initializer_list<Value> arguments) override {
    std::vector<void*> values;
    for (const Value& value : arguments) {
      values.push_back(const_cast<void*>(value.data));
    }
    CUfunction function = Function(kernel);
    const Group group = GroupOf(kernel);
    EXPECT_SUCCESS(
        cuFuncSetAttribute(function, kSharedLimit, group.local_bytes));
    EXPECT_SUCCESS(cuLaunchKernel(function, groups, 1, 1, group.threads, 1, 1,
                                  group.local_bytes, stream_, values.data(),
                                  nullptr));
  }

  void CopyToHost(void* to, const std::byte* from, size_t size) override {
    Enter();
    EXPECT_SUCCESS(cuMemcpyDtoHAsync(to, OnDevice(from), size, stream_));
  }

  Progress Poll() override {
    Enter();
    const CUresult result = cuStreamQuery(stream_);
    if (result == CUDA_ERROR_NOT_READY) return Progress::kRunning;
    if (result == CUDA_ERROR_LAUNCH_FAILED) return Progress::kLost;
    EXPECT_SUCCESS(result);
    return Progress::kDone;
  }

 private:
  bool LoadModule() {
    return cuModuleLoadData(
               &module_, ReadModule(loaded_, conversions_, ".fatbin").data()) ==
           CUDA_SUCCESS;
  }

  Conversions conversions_ = Conversions::kSoftware;
  Module loaded_ = {kGamma, Operation::kFill};
  const CUdevice device_;
  CUcontext context_ = nullptr;
  CUstream stream_ = nullptr;
  CUmodule module_ = nullptr;
  std::map<std::byte*, size_t> mappings_;
};

std::unique_ptr<Caller> Open(int device) {
  return std::make_unique<CudaCaller>(device);
}

INSTANTIATE_TEST_SUITE_P(Cuda, DriverTest,
                         testing::Values(Backend{"cuda", Open}));

std::string NameOf(CUresult result) {
  const char* name = "";
  EXPECT_SUCCESS(cuGetErrorName(result, &name));
  return name;
}

// Reports each device's PCI address and compute capability.
[[noreturn]] void ReportDevices(const char* visible, const char* faults = "") {
  const ScopedVariable set_visible("CUDA_VISIBLE_DEVICES", visible);
  const ScopedFaults set_faults(faults);
  int count = 0;
  EXPECT_EQ(cuDeviceGetCount(&count), CUDA_ERROR_NOT_INITIALIZED);
  if (const CUresult error = cuInit(0)) Report(NameOf(error));
  EXPECT_SUCCESS(cuDeviceGetCount(&count));
  std::string text;
  for (CUdevice device = 0; device < count; ++device) {
    char address[16];
    int major = 0;
    EXPECT_SUCCESS(cuDeviceGetPCIBusId(address, sizeof(address), device));
    EXPECT_SUCCESS(cuDeviceGetAttribute(
        &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    absl::StrAppend(&text, address, "=", major, ";");
  }
  Report(text);
}

TEST(CudaDevicesTest, FollowVisibilityAndFaults) {
  EXPECT_REPORT(ReportDevices("1,0", "cuda:1=no-bf16"),
                "0001:9B:00.0=7;0000:9B:00.0=9;");
  EXPECT_REPORT(ReportDevices("GPU-d0d1d2d3-d4,7,0"), "0001:9B:00.0=9;");
  EXPECT_REPORT(ReportDevices(""), "CUDA_ERROR_NO_DEVICE");
}

class CudaTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(caller_.Load(Conversions::kSoftware)); }

  CUresult Launch(CUfunction function, uint32_t threads,
                  uint32_t shared_bytes = 16 << 10) {
    KernelJob job = GammaJob({.count = 1});
    void* values[] = {&job, &memory_};
    return cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, shared_bytes,
                          caller_.stream(), values, nullptr);
  }

  // Loads a fatbin with one entry.
  CUresult Load(FatbinEntry::Kind kind, uint32_t architecture,
                uint32_t magic = FatbinHeader::kMagic) {
    struct {
      FatbinHeader header;
      FatbinEntry entry;
      char code[32] = ".entry empty() { ret; }";
    } fatbin = {};
    fatbin.header = {magic, 1, sizeof(fatbin.header),
                     sizeof(fatbin) - sizeof(fatbin.header)};
    fatbin.entry.kind = kind;
    fatbin.entry.header_size = sizeof(fatbin.entry);
    fatbin.entry.code_size = sizeof(fatbin.code);
    fatbin.entry.architecture = architecture;
    return cuModuleLoadData(&loaded_, &fatbin);
  }

  CudaCaller caller_{0};
  std::byte* memory_ = caller_.Allocate(8);
  CUmodule loaded_ = nullptr;
};

TEST_F(CudaTest, EachThreadNeedsACurrentContext) {
  std::thread([this] {
    EXPECT_EQ(cuStreamQuery(caller_.stream()), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_SUCCESS(cuCtxPushCurrent(caller_.context()));
    EXPECT_SUCCESS(cuStreamQuery(caller_.stream()));
    EXPECT_SUCCESS(cuCtxPopCurrent(nullptr));
    EXPECT_EQ(cuStreamQuery(caller_.stream()), CUDA_ERROR_INVALID_CONTEXT);
  }).join();
  EXPECT_MISUSE(std::thread(cuMemFree, OnDevice(memory_)).join(),
                "without a live current context");
}

TEST_F(CudaTest, LastReleaseDestroysTheContext) {
  CUstream stream = CudaCaller(1).stream();
  EXPECT_EQ(cuStreamQuery(stream), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  EXPECT_EQ(cuDevicePrimaryCtxRelease(1), CUDA_ERROR_INVALID_CONTEXT);
}

TEST_F(CudaTest, HandlesBelongToTheirContext) {
  CudaCaller other(1);
  ASSERT_TRUE(other.Load(Conversions::kSoftware));
  CUfunction function = other.Function(Kernel::kFill);
  caller_.Enter();
  EXPECT_EQ(Launch(function, kGroupSize), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cuStreamQuery(other.stream()), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_MISUSE(cuStreamDestroy(other.stream()), "stream of another context");
  EXPECT_MISUSE(cuModuleUnload(other.module()), "module of another context");
  EXPECT_MISUSE(other.Free(memory_), "memory of another context");
}

TEST_F(CudaTest, StreamsAreOrderedWithinThemselvesOnly) {
  CUstream other = nullptr;
  EXPECT_SUCCESS(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
  const std::byte seven{7};
  EXPECT_SUCCESS(cuMemsetD8Async(OnDevice(memory_), 9, 2, other));
  EXPECT_SUCCESS(cuMemcpyHtoDAsync(OnDevice(memory_), &seven, 1, other));
  EXPECT_EQ(caller_.Read(memory_, 1)[0], kPoison);
  EXPECT_SUCCESS(cuStreamSynchronize(other));
  EXPECT_EQ(caller_.Read(memory_, 2), (std::vector{seven, std::byte{9}}));
}

TEST_F(CudaTest, RefusesWrongCopiesAndFrees) {
  std::byte host[9];
  CUstream stream = caller_.stream();
  EXPECT_EQ(cuMemcpyDtoHAsync(host, OnDevice(memory_), 9, stream),
            CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemcpyDtoHAsync(memory_, OnDevice(host), 1, stream),
            CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemsetD8Async(OnDevice(memory_ + 1), 0, 8, stream),
            CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemFree(OnDevice(memory_ + 1)), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemFreeHost(memory_), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(CudaTest, CatchesWrongLaunchesAndEarlyReleases) {
  CUfunction function = caller_.Function(Kernel::kFill);
  EXPECT_EQ(Launch(function, 2 * kGroupSize), CUDA_ERROR_INVALID_VALUE);
  EXPECT_MISUSE(Launch(function, 128), "block of 128 threads");
  EXPECT_SUCCESS(Launch(function, kGroupSize));
  EXPECT_MISUSE(cuModuleUnload(caller_.module()),
                "module destroyed while in use");
  EXPECT_MISUSE(cuDevicePrimaryCtxRelease(0), "context destroyed while in use");
  caller_.Wait();
  EXPECT_SUCCESS(cuModuleUnload(caller_.module()));
  EXPECT_MISUSE(Launch(function, kGroupSize), "unknown module handle");
}

TEST_F(CudaTest, AKernelHasOnlyTheSharedMemoryThatWasAskedFor) {
  CUfunction function = caller_.Function(Kernel::kFill);
  EXPECT_MISUSE((Launch(function, kGroupSize, 4096), caller_.Wait()),
                "past the launch's 4096 bytes");
  EXPECT_EQ(Launch(function, kGroupSize, 49 << 10), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuFuncSetAttribute(function, kSharedLimit, kMostSharedBytes + 1),
            CUDA_ERROR_INVALID_VALUE);
  EXPECT_SUCCESS(cuFuncSetAttribute(function, kSharedLimit, 49 << 10));
  EXPECT_SUCCESS(Launch(function, kGroupSize, 49 << 10));
  caller_.Wait();
}

TEST_F(CudaTest, LoadsOnlyWhatTheDeviceCouldRun) {
  EXPECT_EQ(Load(FatbinEntry::kPtx, 75, 0), CUDA_ERROR_INVALID_IMAGE);
  EXPECT_EQ(Load(FatbinEntry::kPtx, 100), CUDA_ERROR_NO_BINARY_FOR_GPU);
  EXPECT_EQ(Load(FatbinEntry::kCubin, 80), CUDA_ERROR_NO_BINARY_FOR_GPU);
  EXPECT_SUCCESS(Load(FatbinEntry::kCubin, 90));
  EXPECT_SUCCESS(Load(FatbinEntry::kPtx, 75));
  CUfunction function = nullptr;
  EXPECT_SUCCESS(cuModuleGetFunction(&function, loaded_, "empty"));
  EXPECT_EQ(cuModuleGetFunction(&function, loaded_, "gammad_merge"),
            CUDA_ERROR_NOT_FOUND);
  EXPECT_EQ(cuModuleGetFunction(&function, caller_.module(), "gammad_fil"),
            CUDA_ERROR_NOT_FOUND);
}

TEST_F(CudaTest, PhysicalMemoryIsGranularAndExportedOnlyOnRequest) {
  const CUmemAllocationProp properties =
      PropertiesOn(0, CU_MEM_HANDLE_TYPE_NONE);
  size_t size = 0;
  EXPECT_SUCCESS(cuMemGetAllocationGranularity(
      &size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  EXPECT_EQ(size, kSharedSize);
  CUmemGenericAllocationHandle handle = 0;
  EXPECT_EQ(cuMemCreate(&handle, size / 2, &properties, 0),
            CUDA_ERROR_INVALID_VALUE);
  EXPECT_SUCCESS(cuMemCreate(&handle, size, &properties, 0));
  int fd = -1;
  EXPECT_EQ(cuMemExportToShareableHandle(&fd, handle, kShareable, 0),
            CUDA_ERROR_INVALID_VALUE);
  const CUdeviceptr mapping = OnDevice(caller_.Map(handle, size));
  EXPECT_EQ(mapping % size, 0);
  EXPECT_EQ(cuMemFree(mapping), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemUnmap(mapping, size / 2), CUDA_ERROR_INVALID_VALUE);
  EXPECT_MISUSE(cuMemAddressFree(mapping, size), "freed while mapped");
  EXPECT_MISUSE(cuMemRelease(handle), "unknown physical memory");
}

TEST_F(CudaTest, AMappingAllowsOnlyWhatWasGranted) {
  const CUmemAllocationProp properties = PropertiesOn(0, kShareable);
  CUmemGenericAllocationHandle handle = 0;
  EXPECT_SUCCESS(cuMemCreate(&handle, kSharedSize, &properties, 0));
  memory_ = caller_.Map(handle, kSharedSize);
  std::byte first{};
  EXPECT_MISUSE(cuMemcpyDtoH(&first, OnDevice(memory_), 1), "not granted");
  EXPECT_TRUE(caller_.Grant(memory_, CU_MEM_ACCESS_FLAGS_PROT_READ));
  EXPECT_SUCCESS(cuMemcpyDtoH(&first, OnDevice(memory_), 1));
  EXPECT_EQ(first, kPoison);
  EXPECT_MISUSE((cuMemsetD8Async(OnDevice(memory_), 0, 1, caller_.stream()),
                 caller_.Wait()),
                "not granted");
  EXPECT_MISUSE(
      (Launch(caller_.Function(Kernel::kFill), kGroupSize), caller_.Wait()),
      "not granted");
}

TEST_F(CudaTest, RegistrationsEndWithTheContextThatMadeThem) {
  std::byte host[8];
  {
    CudaCaller other(1);
    CUdevice device = 0;
    EXPECT_SUCCESS(cuCtxGetDevice(&device));
    EXPECT_EQ(device, 1);
    EXPECT_TRUE(other.Pin(host, 4));
    caller_.Enter();
    EXPECT_EQ(cuMemHostRegister(host, 4, 0),
              CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    EXPECT_EQ(cuMemHostUnregister(host + 1), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuMemcpyDtoH(host, OnDevice(memory_), 8),
              CUDA_ERROR_INVALID_VALUE);
  }
  EXPECT_EQ(cuMemHostUnregister(host), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
}

TEST(CudaLossTest, OutlivesTheFaultAndTheContext) {
  const auto lose_and_retain = [] {
    {
      const ScopedFaults faults("cuda:0=lost");
      CudaCaller(0).Allocate(8);
    }
    CUcontext context = nullptr;
    return cuDevicePrimaryCtxRetain(&context, 0);
  };
  EXPECT_REPORT(Report(NameOf(lose_and_retain())), "CUDA_ERROR_LAUNCH_FAILED");
}

}  // namespace
}  // namespace gammad::drivers::cuda
