// How a distribution and its operands travel.
//
// Any distribution goes by name, with its parameters in maps. Gamma also has
// fields of its own, which the daemon reads and the library does not write.
#ifndef GAMMAD_PROTO_OPERANDS_H_
#define GAMMAD_PROTO_OPERANDS_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "gammad/v1/sampler.pb.h"
#include "kernels/work/work.h"

namespace gammad {

struct ArrayName {
  absl::string_view text;
  bool in_gamma_field;
};

struct NamedArray {
  ArrayName name;
  absl::string_view bytes;
};

// The arrays that are not empty. The results point into the message.
std::vector<NamedArray> ArraysIn(const v1::SampleEachRequest& message);
std::vector<ArrayName> ArraysIn(const v1::RingSetup& message);

// Sets the work's distribution and operands, and checks them. `arrays` are
// those that come with the spec.
absl::Status ReadOperands(const v1::Spec& message,
                          std::span<const ArrayName> arrays, Work& work);

// Writes the distribution and the scalars.
void WriteOperands(const Work& work, v1::Spec& message);

// Says which operands are arrays.
void WriteArrayNames(const Work& work, v1::RingSetup& message);

// Where the elements of one of those go.
std::string& ArrayField(const Work& work, size_t operand,
                        v1::SampleEachRequest& message);

}  // namespace gammad

#endif  // GAMMAD_PROTO_OPERANDS_H_
