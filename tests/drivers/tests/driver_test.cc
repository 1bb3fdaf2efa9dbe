// What both drivers do alike: results, memory, faults and counters.
#include <gtest/gtest.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "kernels/cpu/kernel.h"
#include "kernels/summaries/binning.h"
#include "kernels/work/work.h"
#include "tests/drivers/common/allocation.h"
#include "tests/drivers/tests/caller.h"
#include "tests/drivers/tests/support.h"
#include "tests/support/gamma_spec.h"

namespace gammad::drivers {
namespace {

using Bytes = std::vector<std::byte>;

constexpr uint32_t kGroups = 2;
constexpr uint32_t kBlocks = 16;

// Starts and ends inside a block, and takes more than one stride of the grid.
KernelJob TestJob(Dtype dtype = Dtype::kF64, double shape = 1.1,
                  bool log = false) {
  return GammaJob({.shape = shape,
                   .seed = 7,
                   .offset = 5,
                   .count = kBlocks * kBlockSize - 11,
                   .dtype = dtype,
                   .log = log});
}

Bytes CpuSamples(const KernelJob& job) {
  Bytes bytes(job.count * SizeOf(job.dtype));
  cpu::Fill(job, bytes.data());
  return bytes;
}

Bytes CpuSummary(const KernelJob& job) {
  const MomentSums summary = cpu::Reduce(job);
  const auto* const bytes = reinterpret_cast<const std::byte*>(&summary);
  return {bytes, bytes + sizeof(summary)};
}

std::byte* StartFill(Caller& caller, const KernelJob& job) {
  std::byte* const out = caller.Allocate(job.count * SizeOf(job.dtype));
  caller.Launch(Kernel::kFill, kGroups, {job, out});
  return out;
}

Bytes Samples(Caller& caller, const KernelJob& job) {
  return caller.Read(StartFill(caller, job), job.count * SizeOf(job.dtype));
}

Bytes SummaryOf(Caller& caller, const KernelJob& job) {
  std::byte* const leaves = caller.Allocate((kBlocks + 1) * sizeof(MomentSums));
  std::byte* const root = leaves + kBlocks * sizeof(MomentSums);
  caller.Launch(Kernel::kReduce, kGroups, {job, leaves});
  caller.Launch(Kernel::kMerge, 1, {leaves, kBlocks, root});
  return caller.Read(root, sizeof(MomentSums));
}

template <typename T>
std::byte* OnHost(Caller& caller, const T& value) {
  std::byte* const memory = caller.AllocateHost(sizeof(value));
  std::memcpy(memory, &value, sizeof(value));
  return memory;
}

// Every sample has the parameters of TestJob().
Bytes EachSamples(Caller& caller, const KernelJob& job) {
  const size_t size = job.count * SizeOf(job.dtype);
  std::byte* const out = caller.Allocate(size);
  std::byte* const one = OnHost(caller, 1.0);
  caller.Launch(Kernel::kEachFill, kGroups,
                {job, OnHost(caller, 1.1), one, one, one, out});
  return caller.Read(out, size);
}

constexpr std::array kEdges = {0.1, 2.0};
using Counts = std::array<uint32_t, kEdges.size() + 1>;

Counts CountsOf(const Bytes& samples) {
  Counts counts = {};
  for (size_t i = 0; i < samples.size() / sizeof(double); ++i) {
    const auto x = ReadElement<double>(samples.data(), i);
    ++counts[(x >= kEdges[0]) + (x >= kEdges[1])];
  }
  return counts;
}

Counts HistogramOf(Caller& caller, const KernelJob& job) {
  std::byte* const counts = OnHost(caller, Counts{});
  caller.Launch(Kernel::kHistogram, kGroups,
                {job, OnHost(caller, **MakeBinning(kEdges)), counts});
  caller.Wait();
  return ReadElement<Counts>(counts, 0);
}

std::unique_ptr<Caller> Open(int device = 0,
                             Conversions conversions = Conversions::kSoftware) {
  auto caller = DriverTest::GetParam().open(device);
  EXPECT_TRUE(caller->Load(conversions));
  return caller;
}

std::string OnDevice0(const char* fault) {
  return absl::StrCat(DriverTest::GetParam().name, ":0=", fault);
}

// Launches twice, and says what became of each launch.
std::string FatesOfLaunches(const char* fault) {
  const ScopedFaults faults(OnDevice0(fault));
  // A stuck caller cannot be destroyed.
  static Caller* const caller = Open().release();
  const KernelJob job = TestJob();
  std::byte* const out = caller->Allocate(job.count * sizeof(double));
  caller->Launch(Kernel::kFill, kGroups, {job, out});
  const bool first_done = caller->Wait() == Progress::kDone;
  caller->Launch(Kernel::kFill, kGroups, {job, out});
  caller->Poll();
  absl::SleepFor(absl::Milliseconds(300));
  constexpr const char* kNames[] = {"done", "running", "lost"};
  return absl::StrCat(first_done ? "done " : "failed ",
                      kNames[static_cast<int>(caller->Poll())]);
}

TEST_P(DriverTest, GivesTheSameBitsAsTheCpu) {
  for (const Conversions conversions :
       {Conversions::kSoftware, Conversions::kNative}) {
    const auto caller = Open(1, conversions);
    for (const Dtype dtype : kDtypes) {
      for (const KernelJob& job :
           {TestJob(dtype), TestJob(dtype, 0.02), TestJob(dtype, 0.5, true),
            TestJob(dtype, 7e4)}) {
        EXPECT_EQ(Samples(*caller, job), CpuSamples(job)) << NameOf(dtype);
        EXPECT_EQ(SummaryOf(*caller, job), CpuSummary(job)) << NameOf(dtype);
      }
    }
  }
}

TEST_P(DriverTest, RunsTheKernelsOfArraysAndHistograms) {
  const auto caller = Open();
  const KernelJob job = TestJob();
  EXPECT_EQ(EachSamples(*caller, job), CpuSamples(job));
  EXPECT_EQ(HistogramOf(*caller, job), CountsOf(CpuSamples(job)));
}

TEST_P(DriverTest, PoisonsFreshMemory) {
  const auto caller = Open();
  EXPECT_EQ(caller->Read(caller->Allocate(9), 9), Bytes(9, kPoison));
  EXPECT_EQ(*caller->AllocateHost(1), kPoison);
}

TEST_P(DriverTest, RunsNothingBeforeTheHostAsks) {
  const auto caller = Open();
  std::byte result{};
  caller->CopyToHost(&result, caller->Allocate(1), 1);
  absl::SleepFor(absl::Milliseconds(20));
  EXPECT_EQ(result, std::byte{});
  EXPECT_EQ(caller->Poll(), Progress::kRunning);
  caller->Wait();
  EXPECT_EQ(result, kPoison);
}

TEST_P(DriverTest, KernelCanWritePinnedHostMemory) {
  const auto caller = Open();
  const KernelJob job = TestJob();
  const Bytes expected = CpuSamples(job);
  std::byte* const out = caller->AllocateHost(expected.size());
  caller->Launch(Kernel::kFill, kGroups, {job, out});
  caller->Wait();
  EXPECT_EQ(Bytes(out, out + expected.size()), expected);
}

TEST_P(DriverTest, HostCannotTouchDeviceMemory) {
  const auto caller = Open();
  volatile auto* const memory = reinterpret_cast<char*>(caller->Allocate(8));
  EXPECT_MISUSE(memory[0] = 1, "host touched device memory");
  EXPECT_MISUSE(std::putchar(memory[7]), "host touched device memory");
}

TEST_P(DriverTest, CatchesKernelWritesOutOfBounds) {
  const auto caller = Open();
  const auto fill = [&](uint64_t count, size_t size) {
    caller->Launch(Kernel::kFill, 1,
                   {SliceOf(TestJob(), 0, count), caller->Allocate(size)});
    caller->Wait();
  };
  EXPECT_MISUSE(fill(2, 15), "(write|access) out of bounds");
  EXPECT_MISUSE(fill(8193, 65536), "access out of bounds");
}

TEST_P(DriverTest, CatchesMemoryThatIsNotTheKernels) {
  const auto caller = Open();
  const auto fill = [&](void* out) {
    caller->Launch(Kernel::kFill, 1, {SliceOf(TestJob(), 0, 1), out});
  };
  double ordinary = 0;
  EXPECT_MISUSE(fill(&ordinary), "ordinary host memory");
  const auto other = Open(1);
  std::byte* const memory = caller->Allocate(8);
  EXPECT_MISUSE((caller->Free(memory), fill(memory)), "freed or unmapped");
  EXPECT_MISUSE(fill(other->Allocate(8)), "memory of another context");
  EXPECT_MISUSE(fill(other->AllocateHost(8)), "memory of another context");
}

TEST_P(DriverTest, CatchesFreeingMemoryInUse) {
  const auto caller = Open();
  EXPECT_MISUSE(caller->Free(StartFill(*caller, TestJob())),
                "freed while in use");
}

TEST_P(DriverTest, RefusesEmptyAndOversizeAllocations) {
  const auto caller = Open();
  EXPECT_EQ(caller->Allocate(0), nullptr);
  EXPECT_EQ(caller->Allocate(kMaxAllocationSize + 1), nullptr);
  EXPECT_EQ(caller->AllocateHost(0), nullptr);
}

TEST_P(DriverTest, CorruptFlipsOneBitOnOneDevice) {
  const ScopedFaults faults(OnDevice0("corrupt"));
  const KernelJob job = TestJob();
  Bytes expected = CpuSamples(job);
  EXPECT_EQ(Samples(*Open(1), job), expected);
  expected[0] ^= std::byte{1};
  EXPECT_EQ(Samples(*Open(0), job), expected);
  EXPECT_NE(SummaryOf(*Open(0), job), CpuSummary(job));
}

TEST_P(DriverTest, CorruptsSummariesAloneAndKeepsTheirCounts) {
  const KernelJob job = TestJob();
  for (const char* fault : {"corrupt-reduce", "corrupt-merge"}) {
    const ScopedFaults faults(OnDevice0(fault));
    const auto caller = Open();
    EXPECT_EQ(Samples(*caller, job), CpuSamples(job));
    const Bytes summary = SummaryOf(*caller, job);
    EXPECT_NE(summary, CpuSummary(job)) << fault;
    EXPECT_EQ(ReadElement<MomentSums>(summary.data(), 0).count, job.count);
  }
}

TEST_P(DriverTest, CorruptEachSparesThePlainFill) {
  const ScopedFaults faults(OnDevice0("corrupt-each"));
  const KernelJob job = TestJob();
  Bytes expected = CpuSamples(job);
  EXPECT_EQ(Samples(*Open(), job), expected);
  expected[0] ^= std::byte{1};
  EXPECT_EQ(EachSamples(*Open(), job), expected);
}

TEST_P(DriverTest, CorruptHistogramMovesOneCount) {
  const KernelJob job = TestJob();
  Counts expected = CountsOf(CpuSamples(job));
  --expected[1];
  ++expected[0];
  for (const char* fault : {"corrupt", "corrupt-histogram", "corrupt-all"}) {
    const ScopedFaults faults(OnDevice0(fault));
    EXPECT_EQ(HistogramOf(*Open(), job), expected) << fault;
  }
}

TEST_P(DriverTest, CorruptAllSpoilsEverySampleAndLeaf) {
  const auto caller = Open();
  const KernelJob job = TestJob(Dtype::kF32);
  const auto leaves = [&] {
    std::byte* const out = caller->Allocate(kBlocks * sizeof(MomentSums));
    caller->Launch(Kernel::kReduce, kGroups, {job, out});
    return caller->Read(out, kBlocks * sizeof(MomentSums));
  };
  const auto flip = [](Bytes bytes, size_t first, size_t step) {
    for (size_t i = first; i < bytes.size(); i += step)
      bytes[i] ^= std::byte{1};
    return bytes;
  };
  const Bytes sound = leaves();
  const ScopedFaults faults(OnDevice0("corrupt-all"));
  EXPECT_EQ(Samples(*caller, job), flip(CpuSamples(job), 0, sizeof(float)));
  EXPECT_EQ(leaves(),
            flip(sound, offsetof(MomentSums, mean_high), sizeof(MomentSums)));
}

TEST_P(DriverTest, ModelledLaunchesGiveOnlyCounts) {
  const ScopedFaults faults(OnDevice0("modelled-1"));
  const auto caller = Open();
  const KernelJob job = TestJob();
  EXPECT_EQ(Samples(*caller, job), Bytes(job.count * sizeof(double), kPoison));
  EXPECT_EQ(ReadElement<MomentSums>(SummaryOf(*caller, job).data(), 0).count,
            job.count);
  EXPECT_EQ(HistogramOf(*caller, job)[0], job.count);
}

TEST_P(DriverTest, ModelledLaunchesQueueOnTheirOwnDeviceOnly) {
  const auto slow = Open(0);
  const auto behind = Open(0);
  const auto other = Open(1);
  const ScopedFaults faults(absl::StrCat(OnDevice0("modelled-500000,"),
                                         GetParam().name, ":1=modelled-1"));
  const absl::Time start = absl::Now();
  for (Caller* caller : {slow.get(), behind.get(), other.get()}) {
    StartFill(*caller, TestJob());
    caller->Poll();
  }
  other->Wait();
  EXPECT_EQ(behind->Poll(), Progress::kRunning);
  behind->Wait();
  EXPECT_GE(absl::Now() - start, absl::Seconds(1));
  slow->Wait();
}

TEST_P(DriverTest, AbortEndsTheProcessAtALaunch) {
  const ScopedFaults faults(OnDevice0("abort"));
  const auto caller = Open();
  EXPECT_EXIT(Samples(*caller, TestJob()), testing::KilledBySignal(SIGABRT),
              "fault from GPU");
}

TEST_P(DriverTest, RepeatSpoilsOnlyWhatLiesBeyondTheFirstStride) {
  const ScopedFaults faults(GetParam().name + ":*=repeat");
  const auto caller = Open();
  const auto repeated = [&](Kernel kernel, const KernelJob& job) {
    const size_t stride =
        SizeOf(job.dtype) * kGroups * caller->GroupOf(kernel).samples;
    Bytes bytes = CpuSamples(job);
    EXPECT_LT(stride, bytes.size());
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = bytes[i % stride];
    return bytes;
  };
  for (const Dtype dtype : kDtypes) {
    const KernelJob job = TestJob(dtype);
    EXPECT_EQ(Samples(*caller, job), repeated(Kernel::kFill, job));
    EXPECT_EQ(EachSamples(*caller, job), repeated(Kernel::kEachFill, job));
  }
  EXPECT_EQ(HistogramOf(*caller, TestJob()),
            CountsOf(repeated(Kernel::kHistogram, TestJob())));
}

TEST_P(DriverTest, BadBf16SpoilsOnlyTheNativeConversion) {
  const ScopedFaults faults(OnDevice0("bad-bf16"));
  const KernelJob bf16 = TestJob(Dtype::kBf16);
  const KernelJob f16 = TestJob(Dtype::kF16);
  EXPECT_NE(Samples(*Open(0, Conversions::kNative), bf16), CpuSamples(bf16));
  EXPECT_EQ(Samples(*Open(0, Conversions::kNative), f16), CpuSamples(f16));
  EXPECT_EQ(Samples(*Open(0, Conversions::kSoftware), bf16), CpuSamples(bf16));
}

TEST_P(DriverTest, NoBf16RefusesOnlyTheNativeModule) {
  const auto caller = GetParam().open(0);
  const ScopedFaults faults(OnDevice0("no-bf16"));
  EXPECT_FALSE(caller->Load(Conversions::kNative));
  EXPECT_TRUE(caller->Load(Conversions::kSoftware));
}

TEST_P(DriverTest, FailsFromTheNthLaunchOn) {
  EXPECT_REPORT(Report(FatesOfLaunches("lost-after-2")), "done lost");
  EXPECT_REPORT(Report(FatesOfLaunches("hang-after-2")), "done running");
}

TEST_P(DriverTest, FaultsFileTurnsFaultsOnAndOff) {
  const ScopedFile faults("GAMMAD_TEST_FAULTS_FILE");
  const auto caller = Open();
  faults.Write(OnDevice0("no-memory").c_str());
  EXPECT_EQ(caller->Allocate(8), nullptr);
  EXPECT_NE(caller->AllocateHost(8), nullptr);

  faults.Write(OnDevice0("hang\n").c_str());
  const KernelJob job = TestJob();
  const Bytes expected = CpuSamples(job);
  const std::byte* const out = StartFill(*caller, job);
  caller->Poll();
  EXPECT_EQ(Samples(*Open(1), job), expected);
  EXPECT_EQ(caller->Poll(), Progress::kRunning);
  faults.Write("");
  EXPECT_EQ(caller->Read(out, expected.size()), expected);
}

TEST_P(DriverTest, MisspeltFaultIsAMisuse) {
  const auto caller = Open();
  const ScopedFaults faults("cuda:1=lost-after");
  EXPECT_MISUSE(caller->Allocate(8), "malformed fault");
}

TEST_P(DriverTest, CountsEvents) {
  const auto caller = Open(1);
  const ScopedFile counters("GAMMAD_TEST_COUNTERS");
  std::byte* const device = caller->Allocate(16);
  std::byte* const host = caller->AllocateHost(24);
  caller->Launch(Kernel::kFill, 2, {SliceOf(TestJob(), 0, 1), host});
  caller->Read(device, 10);
  caller->Free(device);
  EXPECT_EQ(counters.Read(),
            absl::StrReplaceAll("@:1 alloc-device 16\n"
                                "@:1 alloc-host 24\n"
                                "@:1 host-argument 24 gammad_fill\n"
                                "@:1 launch 2 gammad_fill\n"
                                "@:1 to-host 10 pageable\n"
                                "@:1 free 16\n",
                                {{"@", GetParam().name}}));
}

}  // namespace
}  // namespace gammad::drivers
