#include "tests/drivers/common/commands.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <utility>

#include "kernels/work/array_layout.h"
#include "kernels/work/kernel_job.h"
#include "tests/drivers/common/memory.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/common/pages.h"
#include "tests/drivers/common/pins.h"
#include "tests/drivers/common/tamper.h"

namespace gammad::drivers {
namespace {

// The start of some bytes that a command names.
struct Operand {
  std::byte* address = nullptr;              // The caller's.
  std::shared_ptr<Allocation> allocation;    // Null for ordinary host memory.
  std::shared_ptr<const Pin> pin = nullptr;  // If such memory is pinned.

  bool on_device() const { return allocation && allocation->on_device(); }

  // Null for pageable memory.
  std::shared_ptr<const void> owner() const {
    if (allocation != nullptr) return allocation;
    return pin;
  }
};

Operand Resolve(const Place& place, const void* address, size_t size) {
  Operand operand = {static_cast<std::byte*>(const_cast<void*>(address)),
                     FindAllocation(address)};
  if (operand.allocation == nullptr) {
    if (!IsMapped(operand.address, size)) Misuse("freed or unmapped memory");
    auto pin = FindPin(address);
    if (pin != nullptr && pin->Contains(address, size) &&
        pin->Serves(place.context)) {
      operand.pin = std::move(pin);
    }
    return operand;
  }
  CheckContext(*operand.allocation, place.context);
  if (operand.on_device() && &operand.allocation->device() != &place.device) {
    Misuse("memory of another device");
  }
  if (!operand.allocation->Contains(address, size)) {
    Misuse(size, " bytes out of bounds of an allocation of ",
           operand.allocation->size(), " bytes");
  }
  return operand;
}

void Write(const Operand& to, std::span<const std::byte> bytes,
           HostWrites& host) {
  if (to.on_device()) {
    std::copy(bytes.begin(), bytes.end(), to.allocation->Translate(to.address));
  } else {
    host.Add(to.address, bytes, to.owner());
  }
}

// A model is of time, and to hold a large copy back would double its cost.
Command ModelledCopy(PhysicalDevice& device, const Operand& target,
                     const Operand& source, size_t size, bool has_engine) {
  constexpr double kBytesASecond = 25e9;
  constexpr size_t kEnd = 64;
  Command command;
  if (has_engine)
    command.not_before = device.Book(absl::Seconds(size / kBytesASecond));
  command.run = [=](HostWrites&) {
    const auto bytes_of = [](const Operand& one) {
      return one.on_device() ? one.allocation->Translate(one.address)
                             : one.address;
    };
    std::byte* const to = bytes_of(target);
    const std::byte* const from = bytes_of(source);
    if (!has_engine || std::memcmp(to, from, kEnd) != 0 ||
        std::memcmp(to + size - kEnd, from + size - kEnd, kEnd) != 0)
      std::memcpy(to, from, size);
    return Outcome::kDone;
  };
  return command;
}

// Holds back the bytes that a kernel changed in its copy of host memory. The
// host may meanwhile have written to the others.
void HoldChanges(const std::shared_ptr<Allocation>& allocation,
                 std::span<const std::byte> before, HostWrites& host) {
  const std::byte* const after = allocation->device_view().data();
  for (size_t begin = 0; begin < before.size(); ++begin) {
    size_t end = begin;
    while (end < before.size() && after[end] != before[end]) ++end;
    if (end == begin) continue;
    host.Add(allocation->caller_view().data() + begin,
             {after + begin, after + end}, allocation);
    begin = end;
  }
}

// `launch` has the device's addresses, which are inside `memory`.
void Execute(const Launch& launch, const Faults& faults,
             std::span<const std::shared_ptr<Allocation>> memory,
             HostWrites& host) {
  std::map<std::shared_ptr<Allocation>, std::vector<std::byte>> snapshots;
  for (const auto& allocation : memory) {
    if (allocation->on_device()) continue;
    const auto& bytes = snapshots[allocation] =
        host.Read(allocation->caller_view().data(), allocation->size());
    std::copy(bytes.begin(), bytes.end(), allocation->device_view().data());
  }
  RunTampered(launch, faults);
  for (const auto& allocation : memory) allocation->CheckSlack();
  for (const auto& [allocation, before] : snapshots) {
    HoldChanges(allocation, before, host);
  }
}

// Gives `launch` the device's addresses, and returns the memory behind them.
std::vector<std::shared_ptr<Allocation>> BindPointers(const Place& place,
                                                      Launch& launch) {
  std::vector<std::shared_ptr<Allocation>> memory;
  for (Argument& argument : launch.arguments) {
    if (!argument.is_pointer || argument.pointer() == nullptr) continue;
    Operand operand = Resolve(place, argument.pointer(), 1);
    if (operand.allocation == nullptr) {
      Misuse(launch.kernel, " was given ordinary host memory");
    }
    if (!operand.on_device()) {
      place.device.Count("host-argument", operand.allocation->size(),
                         launch.kernel);
    }
    const std::byte* const translated =
        operand.allocation->Translate(operand.address);
    std::memcpy(argument.bytes.data(), &translated, sizeof(translated));
    argument.memory = {operand.allocation->device_view().data(),
                       operand.allocation->size()};
    memory.push_back(std::move(operand.allocation));
  }
  return memory;
}

// A real driver would not notice if the device's compiler and the host's laid
// out a struct differently.
void CheckStructSizes(const std::string& shipped,
                      std::span<const Parameter> parameters) {
  constexpr size_t kLeading[] = {sizeof(KernelJob), sizeof(ArrayLayout)};
  for (size_t i = 0; i < parameters.size(); ++i) {
    const size_t size = parameters[i].size;
    if (size > sizeof(void*) &&
        (i >= std::size(kLeading) || size != kLeading[i]))
      Misuse("the host has no struct of ", size, " bytes for argument ", i,
             " of ", shipped);
  }
}

}  // namespace

std::optional<gammad::Kernel> KernelNamed(const std::string& name) {
  const auto* const found =
      std::find(kKernelNames.begin(), kKernelNames.end(), name);
  if (found == kKernelNames.end()) return std::nullopt;
  return static_cast<gammad::Kernel>(found - kKernelNames.begin());
}

std::vector<Argument> ArgumentsOf(const std::string& kernel,
                                  std::span<const Parameter> parameters,
                                  void** values) {
  if (KernelNamed(kernel)) CheckStructSizes(kernel, parameters);
  std::vector<Argument> arguments;
  for (const Parameter& parameter : parameters) {
    const auto* bytes = static_cast<const std::byte*>(values[arguments.size()]);
    if (bytes == nullptr) {
      Misuse(kernel, " launched without argument ", arguments.size());
    }
    Argument argument = {{bytes, bytes + parameter.size}, parameter.is_pointer};
    // PTX does not show every pointer to be one, such as one that is unused.
    argument.is_pointer |= parameter.size == sizeof(void*) &&
                           FindAllocation(argument.pointer()) != nullptr;
    arguments.push_back(std::move(argument));
  }
  return arguments;
}

Command CopyCommand(const Place& place, void* to, const void* from,
                    size_t size) {
  const Operand target = Resolve(place, to, size);
  const Operand source = Resolve(place, from, size);
  if (source.address < target.address + size &&
      target.address < source.address + size) {
    Misuse("a copy overlaps itself");
  }
  if (source.on_device() && !target.on_device()) {
    place.device.Count("to-host", size, target.owner() ? "pinned" : "pageable");
  } else if (target.on_device() && !source.on_device()) {
    place.device.Count("to-device", size);
  }
  if (size >= 256 << 10 && source.on_device() != target.on_device()) {
    if (const Faults faults = place.device.CurrentFaults(); faults.modelled)
      return ModelledCopy(place.device, target, source, size,
                          faults.copy_engine);
  }
  Command command;
  command.run = [target, source, size](HostWrites& host) {
    if (source.on_device()) {
      Write(target, {source.allocation->Translate(source.address), size}, host);
    } else {
      Write(target, host.Read(source.address, size), host);
    }
    return Outcome::kDone;
  };
  return command;
}

Command FillCommand(const Place& place, void* to,
                    std::vector<std::byte> pattern, size_t size) {
  Command command;
  command.run = [target = Resolve(place, to, size),
                 pattern = std::move(pattern), size](HostWrites& host) {
    std::vector<std::byte> bytes(size);
    for (size_t i = 0; i < size; ++i) bytes[i] = pattern[i % pattern.size()];
    Write(target, bytes, host);
    return Outcome::kDone;
  };
  return command;
}

Command LaunchCommand(const Place& place, Launch launch) {
  std::vector<std::shared_ptr<Allocation>> memory = BindPointers(place, launch);
  PhysicalDevice& device = place.device;
  device.Count("launch", launch.groups, launch.kernel);
  const Faults faults = device.CurrentFaults();
  Command command;
  if (faults.modelled) command.not_before = device.Book(*faults.modelled);
  command.run = [&device, launch = std::move(launch),
                 memory = std::move(memory), faults,
                 number = device.NextLaunch()](HostWrites& host) {
    if (faults.abort ||
        (faults.abort_histogram && launch.kernel == "gammad_histogram")) {
      // Not a misuse: the caller has done nothing wrong.
      std::fputs("Segmentation fault from GPU, aborting.\n", stderr);
      std::abort();
    }
    if (number >= faults.lost_from) return Outcome::kLost;
    // Asks again, so that a test can end a hang.
    if (number >= faults.hang_from &&
        number >= device.CurrentFaults().hang_from) {
      return Outcome::kHung;
    }
    Execute(launch, faults, memory, host);
    return Outcome::kDone;
  };
  return command;
}

}  // namespace gammad::drivers
