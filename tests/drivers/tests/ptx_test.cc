// The CUDA stand-in's interpreter: what it computes, and what it catches.
#include <cuda.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <regex>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernels/work/work.h"
#include "tests/drivers/cuda/device.h"
#include "tests/drivers/tests/support.h"
#include "tests/support/gamma_spec.h"

namespace gammad::drivers::cuda {
namespace {

using Words = std::vector<uint32_t>;

// Runs one block of a kernel whose last argument is its output.
class PtxTest : public testing::Test {
 protected:
  PtxTest() {
    EXPECT_SUCCESS(cuInit(0));
    CUcontext context = nullptr;
    EXPECT_SUCCESS(cuDevicePrimaryCtxRetain(&context, 0));
    EXPECT_SUCCESS(cuCtxSetCurrent(context));
  }
  ~PtxTest() override { EXPECT_SUCCESS(cuDevicePrimaryCtxRelease(0)); }

  static Words Launch(const std::string& ptx, const char* name, Group group,
                      size_t words, std::vector<void*> arguments) {
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    CUdeviceptr out = 0;
    Words result(words);
    const size_t bytes = words * sizeof(uint32_t);
    EXPECT_SUCCESS(cuModuleLoadData(&module, ptx.c_str()));
    EXPECT_SUCCESS(cuModuleGetFunction(&function, module, name));
    EXPECT_SUCCESS(cuMemAlloc(&out, bytes));
    arguments.push_back(&out);
    EXPECT_SUCCESS(cuLaunchKernel(function, 1, 1, 1, group.threads, 1, 1,
                                  group.local_bytes, nullptr, arguments.data(),
                                  nullptr));
    EXPECT_SUCCESS(cuStreamSynchronize(nullptr));
    EXPECT_SUCCESS(cuMemcpyDtoH(result.data(), out, bytes));
    EXPECT_SUCCESS(cuModuleUnload(module));
    return result;
  }
};

// Faults planted in what nvcc made of gamma's fill.
class PlantedFaultTest : public PtxTest {
 protected:
  static constexpr uint64_t kCount = 16 << 10;

  static std::string Planted(const char* pattern, const char* replacement) {
    const std::string fatbin = ReadModule({kGamma, Operation::kFill},
                                          Conversions::kSoftware, ".fatbin");
    return std::regex_replace(&fatbin.at(fatbin.find(".version")),
                              std::regex(pattern), replacement);
  }

  static Words Fill(const std::string& ptx) {
    KernelJob job = GammaJob({.shape = 1.1, .count = kCount});
    return Launch(
        ptx, gammad::NameOf(Kernel::kFill),
        CudaGroup(Kernel::kFill, Conversions::kSoftware, kMostSharedBytes),
        2 * kCount, {&job});
  }
};

TEST_F(PlantedFaultTest, AWrongInstructionChangesTheBits) {
  EXPECT_NE(Fill(Planted("sub.rn.f64", "add.rn.f64")),
            Fill(Planted("sub.rn.f64", "$&")));
}

TEST_F(PlantedFaultTest, CatchesAMissingSyncwarp) {
  EXPECT_MISUSE(Fill(Planted(R"(bar\.warp\.sync.*;)", "")), "a race");
}

TEST_F(PlantedFaultTest, CatchesAMissingBarrier) {
  EXPECT_MISUSE(Fill(Planted(R"(bar\.sync.*;)", "")), "(a race|never written)");
}

TEST_F(PlantedFaultTest, CatchesAPartialMask) {
  EXPECT_MISUSE(Fill(Planted(R"((shfl\.sync.*), \S+;)", "$1, 0xFFFF;")),
                "leaves out some lanes");
}

TEST_F(PlantedFaultTest, CatchesAStoreOutOfBounds) {
  EXPECT_MISUSE(Fill(Planted(R"((st\.global\.f64\s+\[%rd\d+)\])", "$1+-8]")),
                "st.global.f64.*out of bounds");
}

TEST_F(PlantedFaultTest, CatchesAStructOfAnotherSize) {
  EXPECT_MISUSE(Fill(Planted(R"(_param_0\[\d+\])", "_param_0[4000]")),
                "no struct of 4000 bytes");
}

// Two warps run some statements, and each thread then stores its %x.
class SnippetTest : public PtxTest {
 protected:
  static constexpr uint32_t kThreads = 64;

  static Words Execute(const std::string& statements) {
    const std::string ptx = absl::StrCat(R"(
      .version 9.0
      .const .align 4 .b8 table[8] = {1, 0, 0, 0, 255};
      .extern .shared .align 16 .b8 shared[];
      .func (.param .b32 result) twice(.param .b32 given) {
        .reg .b32 %x;
        ld.param.u32 %x, [given];
        add.u32 %x, %x, %x;
        st.param.b32 [result], %x;
        ret;
      }
      .entry snippet(.param .u64 out) {
        .local .align 4 .b8 own[8];
        .reg .pred %p, %q;
        .reg .b16 %h;
        .reg .b32 %thread, %word, %x, %y, %never;
        .reg .b64 %out, %wide;
        mov.u32 %thread, %tid.x;
        mov.u32 %x, %thread;
        shl.b32 %word, %thread, 2;
        ld.param.u64 %out, [out];
        cvt.u64.u32 %wide, %word;
        add.u64 %out, %out, %wide;
        )",
                                         statements, R"(
        st.global.u32 [%out], %x;
      })");
    return Launch(
        ptx, "snippet",
        {.threads = kThreads, .samples = 0, .local_bytes = 4 * kThreads},
        kThreads, {});
  }

  template <typename F>
  static Words ByThread(F f) {
    Words words(kThreads);
    for (uint32_t thread = 0; thread < kThreads; ++thread)
      words[thread] = f(thread);
    return words;
  }

  // Each thread reads what thread (its number ^ `bits`) has written.
  static Words Exchange(uint32_t bits, const char* between) {
    return Execute(absl::StrCat("st.shared.u32 [%word], %thread;", between,
                                "xor.b32 %y, %word, ", 4 * bits,
                                "; ld.shared.u32 %x, [%y];"));
  }
};

TEST_F(SnippetTest, RefusesWhatItDoesNotKnowEvenIfUnreached) {
  for (const char* unknown :
       {"brev.b32 %x, %x;", "add.rz.f32 %x, %x, %x;", "add.sat.s32 %x, %x, 1;",
        "ld.global.cv.u32 %x, [%out];", "st.const.u32 [table], %x;",
        "mov.u32 %x, %clock;"}) {
    EXPECT_MISUSE(Execute(absl::StrCat("ret;", unknown)), "unknown");
  }
  EXPECT_MISUSE(Execute("add.u32 %x, %wide, 1;"), "wrong size");
}

TEST_F(SnippetTest, LanesPartAndJoinAgain) {
  // The two moves also show that a block's writes take effect together.
  EXPECT_EQ(Execute(R"(
              mov.u32 %y, 100;
              mov.u32 %word, 0;
              again: mov.u32 %never, %x; mov.u32 %x, %y; mov.u32 %y, %never;
              add.u32 %word, %word, 1;
              setp.le.u32 %p, %word, %thread;
              @%p bra again;
              shfl.sync.bfly.b32 %x, %x, 1, 31, -1;)"),
            ByThread([](uint32_t t) { return t % 2 == 0 ? t + 1 : 100; }));
}

TEST_F(SnippetTest, CallsWithLocalMemory) {
  EXPECT_EQ(Execute(R"(
              st.local.u32 [own+4], %thread;
              ld.local.u32 %y, [own+4];
              { .param .b32 a; .param .b32 b;
                st.param.b32 [a], %y;
                call.uni (b), twice, (a);
                ld.param.b32 %y, [b]; }
              add.u32 %x, %x, %y;)"),
            ByThread([](uint32_t t) { return 3 * t; }));
}

TEST_F(SnippetTest, VotesAndShufflesStayInTheirWarp) {
  EXPECT_EQ(Execute("setp.eq.u32 %p, %x, 35; vote.sync.ballot.b32 %x, %p, -1;"),
            ByThread([](uint32_t t) { return t < 32 ? 0 : 8; }));
  EXPECT_EQ(Execute("redux.sync.min.u32 %x, %x, -1;"),
            ByThread([](uint32_t t) { return t & 32; }));
  EXPECT_EQ(
      Execute("shfl.sync.up.b32 %x|%p, %x, 3, 0, -1; @!%p not.b32 %x, %x;"),
      ByThread([](uint32_t t) { return t % 32 < 3 ? ~t : t - 3; }));
}

TEST_F(SnippetTest, KeepsToPtxWhereCppWouldDiffer) {
  const struct {
    const char* statements;
    uint32_t expected;
  } cases[] = {
      {"shl.b32 %x, 1, 32;", 0},
      {"shr.s32 %x, -8, 40;", UINT32_MAX},
      {"shf.r.wrap.b32 %x, 6, 1, 33;", 0x80000003},
      {"ld.const.s8 %x, [table+4];", UINT32_MAX},
      {"cvt.rni.u32.f64 %x, 0d4004000000000000;", 2},
      {"cvt.rzi.u32.f64 %x, 0d7FF0000000000000;", UINT32_MAX},
      {"mul.ftz.f32 %x, 0f80000001, 0f7F000000;", 0x80000000},
      {"min.f32 %x, 0f7FC00000, 0f3F800000;", 0x3F800000},
      {"max.f32 %x, 0f80000000, 0f00000000;", 0},
      {"cvt.rn.f16.f32 %h, 0f477FF000; cvt.u32.u16 %x, %h;", 0x7C00},
      {"cvt.rn.bf16.f32 %h, 0f3F818000; cvt.u32.u16 %x, %h;", 0x3F82},
  };
  for (const auto& [statements, expected] : cases)
    EXPECT_EQ(Execute(statements), Words(kThreads, expected)) << statements;
}

TEST_F(SnippetTest, ABarrierOrdersTheBlockAndASyncOnlyItsWarp) {
  EXPECT_EQ(Exchange(32, "bar.sync 0;"),
            ByThread([](uint32_t t) { return t ^ 32; }));
  EXPECT_EQ(Exchange(1, "bar.warp.sync -1;"),
            ByThread([](uint32_t t) { return t ^ 1; }));
  EXPECT_MISUSE(Exchange(32, "bar.warp.sync -1;"), "(a race|never written)");
  EXPECT_MISUSE(Exchange(1, "shfl.sync.idx.b32 %y, %x, 0, 31, -1;"), "a race");
}

TEST_F(SnippetTest, CatchesAWriteThatRacesWithReadsOrAtomics) {
  const auto then_write = [](const char* first) {
    Execute(absl::StrCat(first, "setp.eq.u32 %p, %thread, 0;",
                         "@%p st.shared.u32 [shared], 1;"));
  };
  EXPECT_MISUSE(then_write("ld.shared.u32 %y, [shared];"), "a race");
  EXPECT_MISUSE(then_write("atom.shared.add.u32 %y, [shared], 1;"), "a race");
}

TEST_F(SnippetTest, CatchesThreadsThatMissAMeeting) {
  EXPECT_MISUSE(Execute("setp.ne.u32 %p, %x, 3; @%p bar.warp.sync -1;"),
                "lane 3 does not get here");
  EXPECT_MISUSE(Execute("setp.lt.u32 %p, %x, 32; @%p bar.sync 0;"),
                "only some warps");
}

TEST_F(SnippetTest, CatchesAccessesOutOfBoundsOrMisaligned) {
  for (const char* outside :
       {"ld.global.u8 %y, [%out+4];", "ld.const.u32 %y, [table+8];",
        "ld.param.u32 %y, [out+8];", "st.local.u32 [own+8], 1;"}) {
    EXPECT_MISUSE(Execute(outside), "out of bounds");
  }
  EXPECT_MISUSE(Execute("ld.shared.u32 %y, [%word+4];"), "past the launch's");
  EXPECT_MISUSE(Execute("ld.global.v2.u32 {%x, %y}, [%out];"), "misaligned");
}

TEST_F(SnippetTest, CatchesTheUseOfAnUnwrittenValueButNotItsMereCopy) {
  EXPECT_EQ(Execute(R"(
              setp.eq.u32 %p, %never, 0;
              and.pred %p, %p, 0;
              selp.b32 %x, %never, 7, %p;)"),
            Words(kThreads, 7));
  for (const char* use :
       {"add.u32 %x, %x, %never;", "ld.shared.u32 %x, [%word];",
        "ld.local.u32 %x, [own];", "ld.shared.u32 %y, [%never];", "@%q ret;"}) {
    EXPECT_MISUSE(Execute(use), "never written");
  }
}

}  // namespace
}  // namespace gammad::drivers::cuda
