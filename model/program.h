// A model's text and data, checked and turned into instructions. It knows no
// device. docs/models.md describes the language.
#ifndef GAMMAD_MODEL_PROGRAM_H_
#define GAMMAD_MODEL_PROGRAM_H_

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/columns/tape.h"
#include "kernels/work/work.h"

namespace gammad::model {

constexpr size_t kMostTextBytes = 256 << 10;
constexpr size_t kMostDataNames = 4096;
constexpr uint64_t kMostDataValues = 1 << 25;
constexpr uint32_t kMostOwnValues = 1 << 20;  // In all of a scenario's `zeros`.
constexpr size_t kMostResults = 256;

// A number, or an array in C's order.
struct Datum {
  uint64_t size() const {
    return std::accumulate(dimensions.begin(), dimensions.end(), uint64_t{1},
                           std::multiplies());
  }

  double number = 0;
  Table values = nullptr;
  std::vector<uint32_t> dimensions = {};  // One or two, for an array.
};
using Data = std::map<std::string, Datum, std::less<>>;

// Holds a value of a scenario.
using Register = uint32_t;
constexpr Register kNoRegister = ~Register{0};

struct Source {
  bool is_number() const { return from == kNoRegister; }

  double number = 0;
  Register from = kNoRegister;
};

// What each does, with its inputs a, b and so on.
enum class Code {
  kNothing,
  kCompute,  // out = op(a, b, c)
  kRead,     // out = arrays[subject][a]
  kCall,     // out = calls[subject](a, b, c, d)
  kWrite,    // arrays[subject][a] = b
  kZeros,    // Clears arrays[subject].
  kIf,       // Opens blocks[subject] where a is not 0.
  kElse,     // Closes that one, and opens blocks[subject] for the rest.
  kEndIf,    // Closes either.
  kFor,      // Opens blocks[subject] for a turns, with `out` from b on.
  kEndFor,   // Closes a turn.
  kBreak,    // These two leave the turn of the loop whose depth is `subject`.
  kContinue,
  kResult,  // Result number `subject` is a.
  kReturn,
};

struct Instruction {
  Code code;
  std::array<Source, kMostOperands> in = {};
  // For kIndex it is the array, and c is the dimension. For kCheck it is the
  // name of a number among Program::names.
  uint32_t subject = 0;
  Op op = Op::kCopy;
  Register out = kNoRegister;
  uint32_t line = 0;
  // The depth of the innermost block that holds every use of what this sets.
  // Scenarios that wait within that block must keep their values.
  uint32_t home = 0;
};

// The text is a block of depth 0, and the first.
struct BlockPlan {
  uint32_t parent = 0;
  uint32_t depth = 0;
  uint32_t open = 0;   // The instruction that opens it.
  uint32_t close = 0;  // And the one that closes it.
  bool has_loop = false;
  bool is_costly = false;  // Its scenarios are worth packing when they are few.
  // The variables from outside that it uses, and those of them that it sets.
  std::vector<Register> uses = {};
  std::vector<Register> sets = {};
};

struct ArrayPlan {
  bool is_own() const { return datum == nullptr; }

  std::string name;
  const Datum* datum = nullptr;
  std::vector<uint32_t> dimensions = {};
  // Where an own array begins among all such, or the number of a table.
  uint32_t place = kNoPlace;
};

// Of a distribution or a function.
struct Call {
  const char* name;  // As the text has it.
  DistributionNumber row;
  uint32_t draw;
  uint32_t reciprocals = 0;  // Bit k is set if operand k is given as a rate.
  uint32_t zeros = 0;        // Bit k is set if a 0 there gives the sample 0.
  bool log = false;
};

// What daemons know a model by, once one has said.
class LearntDigest {
 public:
  std::string Get() const {
    const std::scoped_lock lock(mutex_);
    return digest_;
  }
  void Set(const std::string& digest) const {
    const std::scoped_lock lock(mutex_);
    digest_ = digest;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::string digest_;
};

struct Program {
  std::string text;
  Data data;
  uint64_t data_values = 0;

  std::vector<Instruction> code;
  std::vector<BlockPlan> blocks;
  std::vector<ArrayPlan> arrays;
  std::vector<Call> calls;
  std::vector<std::string> names;
  std::vector<Table> tables;
  // A single result's name is empty, unless it is always the same variable.
  std::vector<std::string> results;
  uint32_t registers = 0;
  uint32_t own_values = 0;
  bool packs = false;  // Whether a block may run for only some scenarios.
  // A guess at how many gamma samples take as long as a scenario.
  uint32_t effort = 1;
  LearntDigest digest;
};

using SharedProgram = std::shared_ptr<const Program>;

// An error names the line and the column, or the datum.
absl::StatusOr<SharedProgram> Compile(std::string text, Data data);

// These two refuse what is past a limit, before anything is copied.
absl::Status CheckTextSize(uint64_t bytes);
// An array with no values yet. `total` counts those of all the model's arrays.
absl::StatusOr<Datum> ArrayOf(absl::string_view name,
                              std::span<const int64_t> dimensions,
                              uint64_t& total);

// About the most memory that a program takes.
inline uint64_t BytesOf(uint64_t text_bytes, uint64_t names, uint64_t values) {
  return 128 * text_bytes + 512 * names + values * sizeof(double);
}
inline uint64_t BytesOf(const Program& program) {
  return BytesOf(program.text.size(), program.data.size(), program.data_values);
}

// The names that a text reads and never sets, which must be its data.
absl::StatusOr<std::vector<std::string>> NamesOnlyRead(absl::string_view text);

// Makes the work that of a model. With no name it has all of the results.
absl::Status BindModel(SharedProgram program, absl::string_view result,
                       Work& work);

}  // namespace gammad::model

#endif  // GAMMAD_MODEL_PROGRAM_H_
