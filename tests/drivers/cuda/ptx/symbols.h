// PTX's types and declarations, and what its names stand for.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_PTX_SYMBOLS_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_PTX_SYMBOLS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "tests/drivers/cuda/ptx/builder.h"
#include "tests/drivers/cuda/ptx/program.h"
#include "tests/drivers/cuda/ptx/tokens.h"

namespace gammad::drivers::ptx {

struct Type {
  Width width;
  uint32_t size;
  bool is_signed;
};

// For a name such as ".u32".
std::optional<Type> FindType(absl::string_view name);

// Refuses any other token.
Type TakeType(Tokens& tokens);

// What follows the space in a declaration: ".align 8 .b8 name[16]".
struct Declaration {
  absl::string_view name;
  uint64_t alignment;
  uint64_t element_size;
  uint64_t size;  // 0 for an array with no bound.
};

Declaration TakeDeclaration(Tokens& tokens);

// A list of ".param" declarations in parentheses, or none if none starts here.
std::vector<Declaration> TakeParameters(Tokens& tokens);

// Adds a region for the variable after the others, and returns its address.
uint64_t LayOut(const Declaration& variable, std::vector<Region>& regions);

struct Variable {
  Space space;
  uint64_t address;
};

// The names in view at some point of a function.
class Scopes {
 public:
  Scopes() { Open(); }

  void Open() { scopes_.emplace_back(); }
  void Close() { scopes_.pop_back(); }
  size_t depth() const { return scopes_.size(); }

  void AddVariable(absl::string_view name, Variable variable);
  void AddRegister(absl::string_view name, Builder::Value reg);
  // For "%r<count>".
  void AddRegisters(absl::string_view stem, Builder::Value first,
                    uint32_t count);

  std::optional<Variable> FindVariable(absl::string_view name) const;
  std::optional<Builder::Value> FindRegister(absl::string_view name) const;

 private:
  struct Series {
    Builder::Value first;
    uint32_t count;
  };

  struct Scope {
    absl::flat_hash_map<absl::string_view, Variable> variables;
    absl::flat_hash_map<absl::string_view, Builder::Value> registers;
    absl::flat_hash_map<absl::string_view, Series> series;
  };

  std::vector<Scope> scopes_;
};

struct FunctionText {
  bool is_kernel;
  std::vector<Declaration> results;
  std::vector<Declaration> parameters;
  std::optional<uint32_t> most_threads = std::nullopt;
  size_t body = 0;  // Where the tokens continue after its "{".
};

using Functions = absl::flat_hash_map<absl::string_view, FunctionText>;

// Takes a whole module. Its variables go to `scopes`, and their contents to
// `program`.
Functions TakeModule(Tokens& tokens, Scopes& scopes, Program& program);

}  // namespace gammad::drivers::ptx

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_PTX_SYMBOLS_H_
