// NumPy's .npy format.

#ifndef GAMMAD_CLIENT_CLI_NPY_H_
#define GAMMAD_CLIENT_CLI_NPY_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "kernels/job.h"

namespace gammad::cli {

using Dimensions = std::vector<uint64_t>;

// As Python writes the tuple.
std::string ToString(const Dimensions& dimensions);

// What precedes an array in C order. NumPy has no bf16, so its bits are stored
// as <u2.
std::string NpyHeader(Dtype dtype, const Dimensions& dimensions);

// An array of floats or integers, in either byte order and either element
// order, from format versions 1 to 3. It is read where it lies.
class NpyArray {
 public:
  static absl::StatusOr<NpyArray> Open(const std::string& path);

  // A file's bytes, which must outlive the array.
  static absl::StatusOr<NpyArray> Parse(absl::string_view bytes);

  const Dimensions& dimensions() const { return dimensions_; }
  uint64_t size() const { return size_; }
  // That of a sample file with this element type, and f64 for any other.
  Dtype dtype() const;

  // The elements from `first` on, in C order. All must exist.
  void Read(uint64_t first, std::span<double> out) const;

 private:
  absl::Status ParseHeader(absl::string_view header);
  double At(uint64_t position) const;

  std::shared_ptr<std::byte> mapping_;
  const char* data_ = nullptr;
  Dimensions dimensions_;
  uint64_t size_ = 1;
  bool fortran_order_ = false;
  bool big_endian_ = false;
  char kind_ = 'f';
  size_t width_ = 0;
};

}  // namespace gammad::cli

#endif  // GAMMAD_CLIENT_CLI_NPY_H_
