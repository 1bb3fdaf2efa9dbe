// One CPU thread, beside oneMKL where libmkl_rt can be loaded.
#include <memory>

#include "absl/strings/str_cat.h"
#include "common/shared_library.h"
#include "common/status_macros.h"
#include "hwy/aligned_allocator.h"
#include "kernels/cpu/kernel.h"
#include "kernels/spec.h"
#include "tests/bench/bench.h"

namespace gammad::bench {
namespace {

// Fits the second-level cache, so neither side is timed by memory.
constexpr int kCount = 1 << 16;

double* Output() {
  static const auto kOutput = hwy::AllocateAligned<double>(kCount);
  return kOutput.get();
}

// MKLVersion.
struct MklVersion {
  int major, minor, update, patch;
  const char* status;
  const char* build;
  const char* processor;  // Whose code it runs: generic, on other makers' CPUs.
  const char* platform;
};

struct Mkl {
  MklVersion version;
  void* stream;
  int (*gamma)(int method, void* stream, int count, double* out, double shape,
               double shift, double scale);
};

absl::StatusOr<Mkl> OpenMkl() {
  GAMMAD_ASSIGN_OR_RETURN(const auto library,
                          SharedLibrary::Open("libmkl_rt.so.2"));
  Mkl mkl{};
  int (*set_threading)(int) = nullptr;
  int (*new_stream)(void**, int, unsigned) = nullptr;
  GAMMAD_RETURN_IF_ERROR(
      library.Find("MKL_Set_Threading_Layer", set_threading));
  GAMMAD_RETURN_IF_ERROR(library.Find("vslNewStream", new_stream));
  GAMMAD_RETURN_IF_ERROR(library.Find("vdRngGamma", mkl.gamma));
  void (*get_version)(MklVersion*) = nullptr;
  GAMMAD_RETURN_IF_ERROR(library.Find("MKL_Get_Version", get_version));
  constexpr int kSequential = 1;
  constexpr int kPhilox4x32x10 = 16 << 20;
  set_threading(kSequential);
  get_version(&mkl.version);
  if (new_stream(&mkl.stream, kPhilox4x32x10, 1) != 0) {
    return absl::InternalError("vslNewStream failed");
  }
  return mkl;
}

std::string AddFill(double shape) {
  std::string name = absl::StrCat("cpu/fill/f64/", shape);
  auto job = std::make_shared<Job>(MakeJob({.shape = shape, .count = kCount}));
  AddCase(name, kCount, [job] {
    job->offset += kCount;
    cpu::Fill(*job, Output());
    return absl::OkStatus();
  });
  return name;
}

}  // namespace

void AddCpuCases() {
  const absl::StatusOr<Mkl> mkl = OpenMkl();
  for (const double shape : kReferenceShapes) {
    const std::string peer = absl::StrCat("onemkl/fill/f64/", shape);
    Compare(AddFill(shape), peer, "at least 1.5");
    if (!mkl.ok()) continue;
    AddCase(peer, kCount, [mkl = *mkl, shape] {
      return mkl.gamma(0, mkl.stream, kCount, Output(), shape, 0, 1) == 0
                 ? absl::OkStatus()
                 : absl::InternalError("vdRngGamma failed");
    });
  }
  const std::string at_two = AddFill(2);
  Compare(AddFill(1e9), at_two, "at least 0.5");
  AddNote([mkl] {
    return absl::StrCat(
        "\nThe CPU kernel ran as ", cpu::TargetName(), ". oneMKL ",
        mkl.ok() ? absl::StrCat(mkl->version.major, ".", mkl->version.update,
                                " ran its code for ", mkl->version.processor)
                 : absl::StrCat("was not measured: ", mkl.status().message()));
  });
}

}  // namespace gammad::bench
