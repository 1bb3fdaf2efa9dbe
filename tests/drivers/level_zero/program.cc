#include "tests/drivers/level_zero/program.h"

#include <array>
#include <cstddef>
#include <cstdlib>
#include <map>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "tests/drivers/common/misuse.h"

namespace gammad::drivers::level_zero {
namespace {

void Check(cl_int error, const char* call) {
  if (error != CL_SUCCESS) Misuse(call, " failed with OpenCL error ", error);
}

// Or PoCL would compile a kernel again for the size of its launch. This runs
// when the driver is loaded, before the caller has threads that use it.
__attribute__((constructor)) void ForbidSpecialization() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 1);
}

cl_device_id FindPoclDevice() {
  cl_uint count = 0;
  clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  clGetPlatformIDs(count, platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    char name[256] = {};
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof(name), name, nullptr);
    if (absl::string_view(name) != "Portable Computing Language") continue;
    cl_device_id device = nullptr;
    Check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr),
          "clGetDeviceIDs");
    return device;
  }
  Misuse("PoCL is not installed");
}

struct Pocl {
  Pocl() {
    cl_int error = CL_SUCCESS;
    context.reset(
        clCreateContext(nullptr, 1, &device, nullptr, nullptr, &error));
    Check(error, "clCreateContext");
    queue.reset(clCreateCommandQueueWithProperties(context.get(), device,
                                                   nullptr, &error));
    Check(error, "clCreateCommandQueueWithProperties");
  }

  cl_device_id device = FindPoclDevice();
  Owned<cl_context> context{nullptr, clReleaseContext};
  Owned<cl_command_queue> queue{nullptr, clReleaseCommandQueue};
};

const Pocl& ThePocl() {
  static const auto* const pocl = new Pocl;
  return *pocl;
}

std::string BuildLog(cl_program program) {
  size_t size = 0;
  clGetProgramBuildInfo(program, ThePocl().device, CL_PROGRAM_BUILD_LOG, 0,
                        nullptr, &size);
  std::string log(size, '\0');
  clGetProgramBuildInfo(program, ThePocl().device, CL_PROGRAM_BUILD_LOG, size,
                        log.data(), nullptr);
  return log;
}

}  // namespace

absl::StatusOr<const Program*> Program::Get(absl::string_view spirv,
                                            Bf16Rounding rounding) {
  struct Cache {
    absl::Mutex mutex;
    std::map<std::pair<std::string, Bf16Rounding>, absl::StatusOr<Program>>
        programs ABSL_GUARDED_BY(mutex);
  };
  static auto* const cache = new Cache;

  absl::MutexLock lock(&cache->mutex);
  const std::pair key(std::string(spirv), rounding);
  auto found = cache->programs.find(key);
  if (found == cache->programs.end()) {
    found = cache->programs.emplace(key, Build(spirv, rounding)).first;
  }
  if (!found->second.ok()) return found->second.status();
  return &*found->second;
}

absl::StatusOr<Program> Program::Build(absl::string_view spirv,
                                       Bf16Rounding rounding) {
  const absl::StatusOr<std::string> bitcode = Translate(spirv, rounding);
  if (!bitcode.ok()) return bitcode.status();
  const Pocl& pocl = ThePocl();
  const size_t size = bitcode->size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(bitcode->data());
  cl_int error = CL_SUCCESS;
  Owned<cl_program> program(
      clCreateProgramWithBinary(pocl.context.get(), 1, &pocl.device, &size,
                                &bytes, nullptr, &error),
      clReleaseProgram);
  Check(error, "clCreateProgramWithBinary");
  if (clBuildProgram(program.get(), 1, &pocl.device, "-x spir -spir-std=1.2",
                     nullptr, nullptr) != CL_SUCCESS) {
    return absl::InvalidArgumentError(BuildLog(program.get()));
  }
  // This makes PoCL compile the kernels now, as a real driver does. At their
  // first launch, that would look like a hang.
  size_t binary_size = 0;
  Check(clGetProgramInfo(program.get(), CL_PROGRAM_BINARY_SIZES,
                         sizeof(binary_size), &binary_size, nullptr),
        "clGetProgramInfo");
  return Program(std::move(program));
}

void Program::Run(const std::string& kernel,
                  std::span<const Argument> arguments,
                  const Dimensions& group_size,
                  const Dimensions& group_count) const {
  cl_int error = CL_SUCCESS;
  const Owned<cl_kernel> instance(
      clCreateKernel(program_.get(), kernel.c_str(), &error), clReleaseKernel);
  Check(error, "clCreateKernel");
  for (cl_uint i = 0; i < arguments.size(); ++i) {
    const Argument& argument = arguments[i];
    // PoCL's CPU device follows any pointer of this process.
    Check(argument.is_pointer
              ? clSetKernelArgSVMPointer(instance.get(), i, argument.pointer())
              : clSetKernelArg(instance.get(), i, argument.bytes.size(),
                               argument.bytes.data()),
          "clSetKernelArg");
  }
  std::array<size_t, 3> local = {};
  std::array<size_t, 3> global = {};
  for (size_t i = 0; i < local.size(); ++i) {
    local[i] = group_size[i];
    global[i] = local[i] * group_count[i];
  }
  cl_command_queue queue = ThePocl().queue.get();
  Check(
      clEnqueueNDRangeKernel(queue, instance.get(), local.size(), nullptr,
                             global.data(), local.data(), 0, nullptr, nullptr),
      "clEnqueueNDRangeKernel");
  Check(clFinish(queue), "clFinish");
}

}  // namespace gammad::drivers::level_zero
