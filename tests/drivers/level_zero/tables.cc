// The only exported symbols: the loader refuses a driver that lacks any table.
#include <level_zero/ze_ddi.h>
#include <level_zero/zes_ddi.h>
#include <level_zero/zet_ddi.h>

#include "tests/drivers/level_zero/api.h"

namespace {

template <typename Table>
ze_result_t GetTable(ze_api_version_t version, Table* table) {
  if (ZE_MAJOR_VERSION(version) != 1) {
    return ZE_RESULT_ERROR_UNSUPPORTED_VERSION;
  }
  using gammad::drivers::level_zero::Populate;
  if constexpr (requires { Populate(*table); }) Populate(*table);
  return ZE_RESULT_SUCCESS;
}

// The table type, from the header's declaration of its getter.
template <typename Table>
Table* TableOf(ze_result_t (*getter)(ze_api_version_t, Table*));

}  // namespace

#define GAMMAD_TABLE_GETTER(name)                                             \
  ze_result_t name(ze_api_version_t version, decltype(TableOf(name)) table) { \
    return GetTable(version, table);                                          \
  }

GAMMAD_TABLE_GETTER(zeGetGlobalProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetDriverProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetDeviceProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetDeviceExpProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetContextProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetCommandQueueProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetCommandListProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetImageProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetImageExpProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetFenceProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetEventPoolProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetEventProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetEventExpProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetModuleProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetModuleBuildLogProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetKernelProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetKernelExpProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetSamplerProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetPhysicalMemProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetMemProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetVirtualMemProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetFabricVertexExpProcAddrTable)
GAMMAD_TABLE_GETTER(zeGetFabricEdgeExpProcAddrTable)
GAMMAD_TABLE_GETTER(zesGetDriverProcAddrTable)
GAMMAD_TABLE_GETTER(zesGetDeviceProcAddrTable)
GAMMAD_TABLE_GETTER(zesGetSchedulerProcAddrTable)
GAMMAD_TABLE_GETTER(zesGetPerformanceFactorProcAddrTable)
GAMMAD_TABLE_GETTER(zesGetPowerProcAddrTable)
GAMMAD_TABLE_GETTER(zesGetFrequencyProcAddrTable)
GAMMAD_TABLE_GETTER(zesGetEngineProcAddrTable)
GAMMAD_TABLE_GETTER(zesGetStandbyProcAddrTable)
GAMMAD_TABLE_GETTER(zesGetFirmwareProcAddrTable)
GAMMAD_TABLE_GETTER(zesGetMemoryProcAddrTable)
GAMMAD_TABLE_GETTER(zesGetFabricPortProcAddrTable)
GAMMAD_TABLE_GETTER(zesGetTemperatureProcAddrTable)
GAMMAD_TABLE_GETTER(zesGetPsuProcAddrTable)
GAMMAD_TABLE_GETTER(zesGetFanProcAddrTable)
GAMMAD_TABLE_GETTER(zesGetLedProcAddrTable)
GAMMAD_TABLE_GETTER(zesGetRasProcAddrTable)
GAMMAD_TABLE_GETTER(zesGetDiagnosticsProcAddrTable)
GAMMAD_TABLE_GETTER(zetGetDeviceProcAddrTable)
GAMMAD_TABLE_GETTER(zetGetContextProcAddrTable)
GAMMAD_TABLE_GETTER(zetGetCommandListProcAddrTable)
GAMMAD_TABLE_GETTER(zetGetModuleProcAddrTable)
GAMMAD_TABLE_GETTER(zetGetKernelProcAddrTable)
GAMMAD_TABLE_GETTER(zetGetMetricGroupProcAddrTable)
GAMMAD_TABLE_GETTER(zetGetMetricGroupExpProcAddrTable)
GAMMAD_TABLE_GETTER(zetGetMetricProcAddrTable)
GAMMAD_TABLE_GETTER(zetGetMetricStreamerProcAddrTable)
GAMMAD_TABLE_GETTER(zetGetMetricQueryPoolProcAddrTable)
GAMMAD_TABLE_GETTER(zetGetMetricQueryProcAddrTable)
GAMMAD_TABLE_GETTER(zetGetTracerExpProcAddrTable)
GAMMAD_TABLE_GETTER(zetGetDebugProcAddrTable)
