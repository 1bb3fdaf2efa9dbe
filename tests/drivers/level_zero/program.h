// A SPIR-V module, built and run by PoCL.
#ifndef GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_PROGRAM_H_
#define GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_PROGRAM_H_

#include <CL/cl.h>

#include <memory>
#include <span>
#include <string>
#include <type_traits>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "tests/drivers/common/commands.h"
#include "tests/drivers/level_zero/spirv.h"
#include "tests/drivers/level_zero/translate.h"

namespace gammad::drivers::level_zero {

// Owns an OpenCL object.
template <typename Handle>
using Owned =
    std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

// Thread-safe.
class Program {
 public:
  // Builds each distinct module once. The result lives as long as the process.
  static absl::StatusOr<const Program*> Get(absl::string_view spirv,
                                            Bf16Rounding rounding);

  // Returns when the kernel has finished.
  void Run(const std::string& kernel, std::span<const Argument> arguments,
           const Dimensions& group_size, const Dimensions& group_count) const;

 private:
  explicit Program(Owned<cl_program> program) : program_(std::move(program)) {}

  static absl::StatusOr<Program> Build(absl::string_view spirv,
                                       Bf16Rounding rounding);

  Owned<cl_program> program_;
};

}  // namespace gammad::drivers::level_zero

#endif  // GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_PROGRAM_H_
