// How a device proves the modules that only models use.
#ifndef GAMMAD_ENGINE_CHECKS_MODEL_CHECK_H_
#define GAMMAD_ENGINE_CHECKS_MODEL_CHECK_H_

#include "engine/device.h"

namespace gammad {

// The one that makes a fill's samples.
Module ModuleOf(const ColumnFill& fill);

// As SelfTest, for Operation::kColumns and kListedFill.
absl::Status TestForModels(Queue& queue, Module module, uint64_t stride);

// Compares a few values of any module that a tape can use with the CPU's.
absl::Status ProbeForModels(Queue& queue, Module module);

// A digest of the known answer of models, and of all distributions.
uint64_t ModelFingerprint();

}  // namespace gammad

#endif  // GAMMAD_ENGINE_CHECKS_MODEL_CHECK_H_
