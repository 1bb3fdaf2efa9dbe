// What can be told of a program before it runs.
#ifndef GAMMAD_MODEL_ANALYSIS_H_
#define GAMMAD_MODEL_ANALYSIS_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "model/faults.h"
#include "model/program.h"

namespace gammad::model {

// What the builder knows, and the program does not keep.
struct Notes {
  std::vector<bool> is_variable;   // By register.
  std::vector<uint32_t> block_of;  // By instruction.
  // Each kFor, and where the text has its start.
  std::vector<std::pair<uint32_t, Spot>> starts;
};

// Sets the instructions' homes, what the blocks use, the tables and the effort.
// Refuses a loop whose start may be random.
void Analyse(Program& program, const Notes& notes);

}  // namespace gammad::model

#endif  // GAMMAD_MODEL_ANALYSIS_H_
