// How a model travels.
#ifndef GAMMAD_PROTO_MODELS_H_
#define GAMMAD_PROTO_MODELS_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "gammad/v1/sampler.pb.h"
#include "model/program.h"

namespace gammad {

// Such a model is in each request. Any other is sent ahead, with KeepModel.
inline bool TravelsWhole(const model::Program& program) {
  return program.text.size() + program.data_values * sizeof(double) +
             program.data.size() * 64 <=
         32 << 10;
}

// Without `values`, each array has only its dimensions.
void WriteModel(const model::Program& program, bool values, v1::Model& message);

// A model whose arrays come in pieces, in the order of their names.
class ArrivingModel {
 public:
  // It checks the limits, and takes none of the arrays' values.
  static absl::StatusOr<ArrivingModel> From(const v1::Model& head);

  // What the daemon will hold.
  uint64_t bytes() const {
    return model::BytesOf(text_.size(), data_.size(), total_);
  }
  const model::Data& data() const { return data_; }
  bool is_whole() const { return received_ == total_; }

  absl::Status Add(std::span<const double> values);
  absl::StatusOr<model::SharedProgram> Compile() &&;

 private:
  struct Filling {
    std::shared_ptr<std::vector<double>> values;
    uint64_t size;
  };

  std::string text_;
  model::Data data_;
  std::vector<Filling> arrays_;
  size_t next_ = 0;
  uint64_t total_ = 0;
  uint64_t received_ = 0;
};

// One that is all in the message.
absl::StatusOr<model::SharedProgram> ReadModel(const v1::Model& message);

}  // namespace gammad

#endif  // GAMMAD_PROTO_MODELS_H_
