// Any text is refused with its line, or is a model. That gives the same first
// scenario in a column as alone, and a scenario that fails can be explained.

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "engine/cpu/cpu_device.h"
#include "engine/models/run.h"
#include "model/program.h"

namespace gammad {
namespace {

constexpr uint64_t kBytes = 1 << 20;

void Require(bool holds) {
  if (!holds) std::abort();
}

// False if it takes too long for a fuzzer.
bool Finishes(ScenarioRun& run) {
  for (int turn = 0; turn < 20; ++turn) {
    if (run.Advance().value()) return true;
  }
  return false;
}

void Try(std::string text) {
  const auto values =
      std::make_shared<std::vector<double>>(std::vector{0.5, 2.0, 0.0, 1.0});
  const absl::StatusOr<model::SharedProgram> program = model::Compile(
      std::move(text),
      {{"k", {3}}, {"w", {0, values, {4}}}, {"t", {0, values, {2, 2}}}});
  if (!program.ok())
    return Require(absl::StrContains(program.status().message(), "model"));
  if ((*program)->own_values > 1000) return;
  Work work;
  Require(model::BindModel(*program, "", work).ok());
  const std::unique_ptr<Queue> queue = NewCpuQueue();
  ScenarioRun column(work.Over({0, 40}), *queue, kBytes);
  if (!Finishes(column)) return;
  const Range one = {column.failed().value_or(0), 1};
  ScenarioRun alone(work.Over(one), *queue, kBytes, true);
  if (!Finishes(alone)) return;
  Require(column.failed() ? !alone.failure().empty()
                          : column.Fetch(one) == alone.Fetch(one));
}

}  // namespace
}  // namespace gammad

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gammad::Try({data, data + size});
  return 0;
}
