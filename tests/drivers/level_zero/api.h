// The driver's entry points, which each *_api.cc file puts into the loader's
// tables. An entry that stays null is one that the driver does not support.
// Null pointers and unknown enumerators are left to the validation layer.
#ifndef GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_API_H_
#define GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_API_H_

#include <level_zero/ze_ddi.h>

#include <cstddef>
#include <cstdint>

#include "tests/drivers/common/environment.h"
#include "tests/drivers/common/misuse.h"

namespace gammad::drivers::level_zero {

void Populate(ze_global_dditable_t& table);
void Populate(ze_driver_dditable_t& table);
void Populate(ze_device_dditable_t& table);
void Populate(ze_context_dditable_t& table);
void Populate(ze_mem_dditable_t& table);
void Populate(ze_module_dditable_t& table);
void Populate(ze_module_build_log_dditable_t& table);
void Populate(ze_kernel_dditable_t& table);
void Populate(ze_event_pool_dditable_t& table);
void Populate(ze_event_dditable_t& table);
void Populate(ze_command_list_dditable_t& table);

// The limits that the devices report and the calls enforce.
inline constexpr uint32_t kMaxGroupSize = 1024;
inline constexpr uint32_t kSubGroupSize = 16;

struct QueueGroup {
  ze_command_queue_group_property_flags_t flags;
  uint32_t queues;
  size_t max_fill_pattern;
};

// A copy engine comes first, to catch a caller that assumes ordinal 0 computes.
inline constexpr QueueGroup kQueueGroups[] = {
    {ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY, 1, 1},
    {ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
         ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY,
     1, 128},
    {ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY, 7, 1},
};

// Of that group. ZEX_NUMBER_OF_CCS, such as 0:4, gives it for every tile's
// compute group.
inline uint32_t QueuesOf(uint32_t ordinal) {
  const QueueGroup& group = kQueueGroups[ordinal];
  const auto engines = Variable("ZEX_NUMBER_OF_CCS");
  const bool computes =
      (group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) != 0;
  return computes && engines ? engines->back() - '0' : group.queues;
}

// The specification has the caller set `stype`, in results too.
template <typename Struct>
void CheckType(const Struct& value, ze_structure_type_t type) {
  if (value.stype != type) {
    Misuse("stype is ", value.stype, " where ", type, " is required");
  }
}

// Zeroes a result but for the caller's `stype` and `pNext`.
template <typename Struct>
void ClearResult(Struct& result, ze_structure_type_t type) {
  CheckType(result, type);
  Struct cleared = {};
  cleared.stype = type;
  cleared.pNext = result.pNext;
  result = cleared;
}

// Level Zero's way to list things: a count of 0 asks how many there are.
// `describe(i, out[i])` fills in one.
template <typename T, typename Describe>
ze_result_t Enumerate(size_t available, uint32_t* count, T* out,
                      Describe describe) {
  const bool counting = *count == 0;
  if (counting || *count > available) *count = static_cast<uint32_t>(available);
  if (counting || out == nullptr) return ZE_RESULT_SUCCESS;
  for (uint32_t i = 0; i < *count; ++i) describe(i, out[i]);
  return ZE_RESULT_SUCCESS;
}

}  // namespace gammad::drivers::level_zero

#endif  // GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_API_H_
