// oneMKL, GSL and the standard library on one thread. The first two are opened
// at run time, so that the benchmark runs without them.
#include <dlfcn.h>

#include <algorithm>
#include <random>

#include "absl/strings/str_cat.h"
#include "common/shared_library.h"
#include "common/status_macros.h"
#include "tests/bench/bench.h"

// oneMKL up to 2024.2 asks this before it picks its vector code. On other
// makers' CPUs its own answer leaves it with generic code, which would flatter
// us twofold. NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int mkl_serv_intel_cpu_true() { return 1; }

namespace gammad::bench {
namespace {

template <typename T>
constexpr Dtype kDtypeOf = sizeof(T) == 8 ? Dtype::kF64 : Dtype::kF32;

// MKLVersion.
struct MklVersion {
  int major, minor, update, patch;
  const char* status;
  const char* build;
  const char* processor;
  const char* platform;
};

template <typename T>
absl::Status AddMklGamma(const SharedLibrary& library, const char* symbol,
                         void* stream) {
  int (*gamma)(int method, void* stream, int count, T* out, T shape, T shift,
               T scale) = nullptr;
  GAMMAD_RETURN_IF_ERROR(library.Find(symbol, gamma));
  for (const double shape : kShapes) {
    AddCase(CaseName("onemkl", "fill", kDtypeOf<T>, shape), kThreadCount, [=] {
      // Method 0 is the faster of its two.
      return gamma(0, stream, kThreadCount, static_cast<T*>(ThreadOutput()),
                   static_cast<T>(shape), 0, 1) == 0
                 ? absl::OkStatus()
                 : absl::InternalError(absl::StrCat(symbol, " failed"));
    });
  }
  return absl::OkStatus();
}

// Which of its libraries of generators oneMKL has loaded.
const char* MklCode() {
  for (const char* code : {"avx512", "avx2"}) {
    const std::string library = absl::StrCat("libmkl_vml_", code, ".so.2");
    if (dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr)
      return code;
  }
  return "generic";
}

absl::StatusOr<std::string> AddMkl() {
  GAMMAD_ASSIGN_OR_RETURN(const auto library,
                          SharedLibrary::Open("libmkl_rt.so.2"));
  int (*set_threading)(int) = nullptr;
  int (*new_stream)(void**, int, unsigned) = nullptr;
  void (*get_version)(MklVersion*) = nullptr;
  GAMMAD_RETURN_IF_ERROR(
      library.Find("MKL_Set_Threading_Layer", set_threading));
  GAMMAD_RETURN_IF_ERROR(library.Find("vslNewStream", new_stream));
  GAMMAD_RETURN_IF_ERROR(library.Find("MKL_Get_Version", get_version));
  constexpr int kSequential = 1;
  constexpr int kPhilox4x32x10 = 16 << 20;
  set_threading(kSequential);
  MklVersion version{};
  get_version(&version);
  void* stream = nullptr;
  if (new_stream(&stream, kPhilox4x32x10, 1) != 0)
    return absl::InternalError("vslNewStream failed");
  GAMMAD_RETURN_IF_ERROR(AddMklGamma<double>(library, "vdRngGamma", stream));
  GAMMAD_RETURN_IF_ERROR(AddMklGamma<float>(library, "vsRngGamma", stream));
  GAMMAD_RETURN_IF_ERROR(AddFamilyBesideMkl(library, stream));
  return absl::StrCat(version.major, ".", version.update,
                      " with Philox, in its ", MklCode(), " code");
}

template <typename T, typename Draw>
void AddOneByOne(const char* who, double shape, Draw draw) {
  AddCase(CaseName(who, "fill", kDtypeOf<T>, shape), kThreadCount,
          [draw]() mutable {
            std::generate_n(static_cast<T*>(ThreadOutput()), kThreadCount,
                            std::ref(draw));
            return absl::OkStatus();
          });
}

absl::StatusOr<std::string> AddGsl() {
  GAMMAD_ASSIGN_OR_RETURN(const auto library,
                          SharedLibrary::Open("libgsl.so.27"));
  const void** kind = nullptr;
  const char** version = nullptr;
  void* (*allocate)(const void* kind) = nullptr;
  double (*gamma)(void* engine, double shape, double scale) = nullptr;
  GAMMAD_RETURN_IF_ERROR(library.Find("gsl_rng_taus2", kind));
  GAMMAD_RETURN_IF_ERROR(library.Find("gsl_version", version));
  GAMMAD_RETURN_IF_ERROR(library.Find("gsl_rng_alloc", allocate));
  GAMMAD_RETURN_IF_ERROR(library.Find("gsl_ran_gamma", gamma));
  void* const engine = allocate(*kind);
  for (const double shape : kShapes)
    AddOneByOne<double>("gsl", shape, [=] { return gamma(engine, shape, 1); });
  return absl::StrCat(*version, " with taus2");
}

template <typename T, typename Engine>
void AddStandard() {
  for (const double shape : kShapes) {
    AddOneByOne<T>("std", shape,
                   [engine = Engine(), gamma = std::gamma_distribution<T>(
                                           static_cast<T>(shape))]() mutable {
                     return gamma(engine);
                   });
  }
}

}  // namespace

void AddNativePeers() {
  AddFact("onemkl", AddMkl());
  AddFact("gsl", AddGsl());
  AddQuantileBesideBoost();
  AddStandard<double, std::mt19937_64>();
  AddStandard<float, std::mt19937>();
  AddFact("std", absl::StrCat("libstdc++ ", _GLIBCXX_RELEASE,
                              " with the Mersenne Twister"));
}

}  // namespace gammad::bench
