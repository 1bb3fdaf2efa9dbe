// Why a scenario fails, in words.
#ifndef GAMMAD_ENGINE_MODELS_FAILURES_H_
#define GAMMAD_ENGINE_MODELS_FAILURES_H_

#include <span>
#include <string>

#include "model/program.h"

namespace gammad {

// What may be given for operand k, but for any 0 that gives 0.
Interval RangeOf(const model::Call& call, size_t k);

std::string WhyNoValue(const model::Program& program,
                       const model::Instruction& one, double a, double b);
std::string WhyNoElement(const model::ArrayPlan& array, uint32_t place);
std::string WhyNoOperand(const model::Call& call, size_t k, double given);
std::string WhyNotTogether(const model::Call& call,
                           std::span<const double> given);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_MODELS_FAILURES_H_
