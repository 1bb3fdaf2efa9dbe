#include "tests/drivers/level_zero/module.h"

#include <cstring>
#include <span>
#include <utility>

#include "tests/drivers/common/misuse.h"
#include "tests/drivers/level_zero/api.h"
#include "tests/drivers/level_zero/exclusive.h"

namespace gammad::drivers::level_zero {
namespace {

uint64_t Volume(const Dimensions& size) {
  return uint64_t{size[0]} * size[1] * size[2];
}

}  // namespace

Kernel::Kernel(std::shared_ptr<const Module> module, std::string name)
    : module_(std::move(module)),
      name_(std::move(name)),
      signature_(module_->interface.kernels.at(name_)),
      slots_(signature_.parameters.size()) {}

ze_result_t Kernel::SetGroupSize(const Dimensions& size) {
  const Exclusive exclusive(mutex_, kName);
  if (Volume(size) == 0 || Volume(size) > kMaxGroupSize ||
      size != signature_.required_group_size.value_or(size)) {
    return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
  }
  group_size_ = size;
  return ZE_RESULT_SUCCESS;
}

ze_result_t Kernel::SetArgument(uint32_t index, size_t size,
                                const void* value) {
  const Exclusive exclusive(mutex_, kName);
  if (index >= slots_.size()) {
    return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX;
  }
  const Parameter& parameter = signature_.parameters[index];
  if (size != parameter.size) {
    return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
  }
  // Catches threads that interleave their calls without ever overlapping.
  const std::thread::id thread = std::this_thread::get_id();
  if (slots_[index].setter.value_or(thread) != thread) {
    Misuse("kernel used by two threads at once: argument ", index, " of ",
           name_, " was replaced before its launch");
  }
  std::vector<std::byte> bytes(size);
  if (value != nullptr) {
    if (parameter.is_pointer && std::memcmp(value, bytes.data(), size) == 0)
      return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    std::memcpy(bytes.data(), value, size);
  }
  slots_[index] = {Argument{std::move(bytes), parameter.is_pointer}, thread};
  return ZE_RESULT_SUCCESS;
}

Launch Kernel::Capture(const Dimensions& group_count) {
  const Exclusive exclusive(mutex_, kName);
  if (!group_size_) Misuse(name_, " launched without a group size");
  if (Volume(group_count) == 0) Misuse(name_, " launched with no groups");
  std::vector<Argument> arguments;
  for (Slot& slot : slots_) {
    if (!slot.argument) {
      Misuse(name_, " launched without argument ", arguments.size());
    }
    arguments.push_back(*slot.argument);
    slot.setter.reset();
  }
  const auto shipped = KernelNamed(name_);
  return {name_, Volume(group_count),
          shipped ? SpirvGroup(*shipped).samples : 0, std::move(arguments),
          [program = module_->program, name = name_, size = *group_size_,
           group_count](std::span<const Argument> bound) {
            program->Run(name, bound, size, group_count);
          }};
}

}  // namespace gammad::drivers::level_zero
