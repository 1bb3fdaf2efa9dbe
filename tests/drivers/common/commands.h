// Copies, fills and launches, checked, counted and ready for the scheduler.
//
// It is a misuse to name memory out of bounds, of another context or of another
// device. A command keeps the memory that it names in use.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_COMMANDS_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_COMMANDS_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/gpu/modules.h"
#include "tests/drivers/common/physical_device.h"
#include "tests/drivers/common/scheduler.h"

namespace gammad::drivers {

// Where a command is to run.
struct Place {
  const void* context;
  PhysicalDevice& device;
};

// What a kernel declares.
struct Parameter {
  size_t size;
  bool is_pointer;
};

// What a kernel is given.
struct Argument {
  std::vector<std::byte> bytes;
  bool is_pointer;
  // Once a launch has bound a pointer: all of its allocation.
  std::span<std::byte> memory = {};

  // T is the type that the kernel declares.
  template <typename T>
  T As() const {
    T value{};
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  std::byte* pointer() const { return As<std::byte*>(); }
};

// Nothing, for a kernel that is not one of the shipped ones.
std::optional<gammad::Kernel> KernelNamed(const std::string& name);

// For an API that is given only each argument's address, and takes its size
// from the kernel.
std::vector<Argument> ArgumentsOf(const std::string& kernel,
                                  std::span<const Parameter> parameters,
                                  void** values);

struct Launch {
  std::string kernel;
  uint64_t groups;
  uint64_t group_samples;  // What a group of a shipped kernel takes at a time.
  std::vector<Argument> arguments;
  // Runs the kernel to its end, on arguments whose pointers it can follow.
  std::function<void(std::span<const Argument>)> execute;
};

// Either side may be ordinary host memory.
Command CopyCommand(const Place& place, void* to, const void* from,
                    size_t size);

Command FillCommand(const Place& place, void* to,
                    std::vector<std::byte> pattern, size_t size);

// Pointers must be null or inside an allocation. Subject to the device's
// faults.
Command LaunchCommand(const Place& place, Launch launch);

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_COMMANDS_H_
