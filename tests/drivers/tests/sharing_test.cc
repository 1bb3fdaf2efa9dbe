// Device memory that processes share, and host memory that the caller pins.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdio>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "kernels/cpu/kernel.h"
#include "kernels/work/work.h"
#include "tests/drivers/common/environment.h"
#include "tests/drivers/common/file_descriptor.h"
#include "tests/drivers/common/pages.h"
#include "tests/drivers/tests/caller.h"
#include "tests/drivers/tests/support.h"
#include "tests/support/gamma_spec.h"

namespace gammad::drivers {
namespace {

using Bytes = std::vector<std::byte>;

// Fills shared memory, and returns its descriptor once the exporter is gone.
int ExportSamples(const KernelJob& job) {
  const auto exporter = DriverTest::GetParam().open(1);
  EXPECT_TRUE(exporter->Load(Conversions::kSoftware));
  int fd = -1;
  exporter->Launch(Kernel::kFill, 1,
                   {job, exporter->AllocateShared(kSharedSize, fd)});
  exporter->Wait();
  return fd;
}

TEST_P(DriverTest, AnotherProcessFindsTheBytesAfterTheExporterIsGone) {
  constexpr char kInherited[] = "GAMMAD_TEST_INHERITED_FD";
  const KernelJob job = GammaJob({.seed = 7, .count = 100});
  // The second process runs this test again, and must not export for itself.
  const auto inherited = Variable(kInherited);
  const FileDescriptor file(
      inherited ? std::stoi(*inherited) : ExportSamples(job), "shared memory");
  fcntl(file.get(), F_SETFD, 0);
  const ScopedVariable pass_on(kInherited, absl::StrCat(file.get()));
  const auto compare = [&] {
    const auto importer = GetParam().open(1);
    const std::byte* const memory = importer->Import(file.get(), kSharedSize);
    close(file.get());
    Bytes expected(kSharedSize, kPoison);
    cpu::Fill(job, expected.data());
    return importer->Read(memory, kSharedSize) == expected ? "same" : "other";
  };
  EXPECT_REPORT(Report(compare()), "same");
}

TEST_P(DriverTest, ImportNeedsTheRightDescriptorSizeAndDevice) {
  const auto caller = GetParam().open(0);
  int fd = -1;
  caller->AllocateShared(2 * kSharedSize, fd);
  const FileDescriptor file(fd, "shared memory");
  const FileDescriptor other(open("/dev/zero", O_RDONLY), "another file");
  EXPECT_EQ(caller->Import(other.get(), 2 * kSharedSize), nullptr);
  EXPECT_EQ(caller->Import(fd, kSharedSize), nullptr);
  EXPECT_EQ(GetParam().open(1)->Import(fd, 2 * kSharedSize), nullptr);
  volatile auto* const memory =
      reinterpret_cast<char*>(caller->Import(fd, 2 * kSharedSize));
  EXPECT_MISUSE(std::putchar(memory[0]), "host touched device memory");
}

TEST_P(DriverTest, CountsSharingAndPinning) {
  const auto caller = GetParam().open(0);
  const ScopedFile counters("GAMMAD_TEST_COUNTERS");
  int fd = -1;
  std::byte* const exported = caller->AllocateShared(kSharedSize, fd);
  const FileDescriptor file(fd, "shared memory");
  std::byte* const imported = caller->Import(fd, kSharedSize);
  Bytes host(8);
  EXPECT_TRUE(caller->Pin(host.data(), host.size()));
  caller->CopyToHost(&host[4], imported, 4);
  caller->Wait();
  EXPECT_EQ(host[7], kPoison);
  EXPECT_TRUE(caller->Unpin(host.data()));
  caller->Free(imported);
  caller->Free(exported);
  EXPECT_EQ(counters.Read(), absl::StrReplaceAll("@:0 alloc-device 2097152\n"
                                                 "@:0 export 2097152\n"
                                                 "@:0 import 2097152\n"
                                                 "@:0 register 8\n"
                                                 "@:0 to-host 4 pinned\n"
                                                 "@:0 unregister 8\n"
                                                 "@:0 unimport 2097152\n"
                                                 "@:0 free 2097152\n",
                                                 {{"@", GetParam().name}}));
}

TEST_P(DriverTest, CatchesWrongPinning) {
  const auto caller = GetParam().open(0);
  constexpr size_t kSize = 4096;
  auto* const host =
      static_cast<std::byte*>(mmap(nullptr, kSize, PROT_READ | PROT_WRITE,
                                   MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  EXPECT_TRUE(caller->Pin(host + 8, 8));
  EXPECT_FALSE(caller->Pin(host, 9));
  EXPECT_FALSE(caller->Pin(host + 15, 8));
  EXPECT_FALSE(caller->Pin(host, kSize));
  EXPECT_MISUSE((munmap(host, kSize), caller->Unpin(host + 8)),
                "unmapped while pinned");
  caller->CopyToHost(host + 8, caller->Allocate(8), 8);
  EXPECT_MISUSE(caller->Unpin(host + 8), "unpinned while in use");
  caller->Wait();
  EXPECT_TRUE(caller->Unpin(host + 8));
  EXPECT_FALSE(caller->Unpin(host + 8));
  munmap(host, kSize);
}

}  // namespace
}  // namespace gammad::drivers
