// A simulation of one scenario, in a few lines of Python's syntax:
//
//   auto model = gammad::Model::Create(
//       "return max(gamma(shape[0]) - excess, 0)",
//       {{"shape", gammad::ArrayOf(shapes)}, {"excess", 2.0}});
//   auto result = gammad::Sampler(*client, *model).Moments({.count = 1000000});
//
// It stands wherever a Distribution does, and a scenario is its sample.
#ifndef GAMMAD_INCLUDE_GAMMAD_MODEL_H_
#define GAMMAD_INCLUDE_GAMMAD_MODEL_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gammad/request.h"

namespace gammad {

// It never changes, and copies are cheap.
class Model {
 public:
  // Each datum is a number, or an Array of one or two dimensions, which is
  // copied. A fault in the text is refused here, with its line and column.
  static absl::StatusOr<Model> Create(std::string text,
                                      const std::vector<Argument>& data = {});

  // The same text, and so the same random numbers, with some of its data
  // replaced.
  absl::StatusOr<Model> WithData(const std::vector<Argument>& data) const;

  const std::string& text() const;

  // Their names. A single result's may be empty.
  const std::vector<std::string>& results() const;

  // One of several results. A summary needs that.
  Distribution Result(std::string name) const {
    return {.name = {}, .model = program_, .result = std::move(name)};
  }

  // All of them. Several are a row, as Dirichlet's shares are.
  // NOLINTNEXTLINE(google-explicit-constructor)
  operator Distribution() const { return Result(""); }

 private:
  explicit Model(std::shared_ptr<const model::Program> program)
      : program_(std::move(program)) {}

  std::shared_ptr<const model::Program> program_;
};

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_MODEL_H_
