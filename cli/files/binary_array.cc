#include "cli/files/binary_array.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "kernels/work/work.h"

namespace gammad::cli {
namespace {

// Nothing, for an integer that would lose digits.
std::optional<double> Decode(const BinaryArray& array, const char* element) {
  const size_t width = array.width;
  std::array<std::byte, 16> bytes{};
  std::memcpy(bytes.data(), element, width);
  if (array.big_endian) std::reverse(bytes.begin(), bytes.begin() + width);
  if (width == 16)
    return static_cast<double>(ReadElement<long double>(bytes.data(), 0));
  const auto bits = ReadElement<uint64_t>(bytes.data(), 0);
  const size_t unused = 64 - 8 * width;
  if (array.kind == BinaryArray::Kind::kUnsigned) {
    if (!FitsF64(bits)) return std::nullopt;
    return static_cast<double>(bits);
  }
  if (array.kind == BinaryArray::Kind::kSigned) {
    const int64_t whole = static_cast<int64_t>(bits << unused) >> unused;
    if (!FitsF64(whole < 0 ? -static_cast<uint64_t>(whole) : bits))
      return std::nullopt;
    return static_cast<double>(whole);
  }
  // No sample is NaN, so Widen does not know those of f16.
  if (array.dtype() == Dtype::kF16 && (bits & 0x7FFF) > 0x7C00)
    return std::nan("");
  return Widen(array.dtype(), bytes.data(), 0);
}

absl::Status LosesDigits(uint64_t index) {
  return absl::InvalidArgumentError(
      absl::StrCat("element ", index,
                   " is an integer that an f64 cannot hold; save the "
                   "array as floats to have it rounded"));
}

absl::Status ReadInOrder(const BinaryArray& array, const InputFile& file,
                         uint64_t first, std::span<double> out) {
  const uint64_t offset = array.offset + first * array.width;
  if (!array.big_endian && array.kind == BinaryArray::Kind::kFloat &&
      array.width == sizeof(double)) {
    return file.Read(offset,
                     {reinterpret_cast<char*>(out.data()), out.size_bytes()});
  }
  constexpr size_t kAtOnce = 1 << 15;
  for (size_t done = 0; done < out.size(); done += kAtOnce) {
    const size_t count = std::min(kAtOnce, out.size() - done);
    GAMMAD_ASSIGN_OR_RETURN(
        const std::string bytes,
        file.ReadUpTo(offset + done * array.width, count * array.width));
    for (size_t i = 0; i < count; ++i) {
      const auto x = Decode(array, bytes.data() + i * array.width);
      if (!x) return LosesDigits(first + done + i);
      out[done + i] = *x;
    }
  }
  return absl::OkStatus();
}

// The same indices, with their significance reversed.
uint64_t InFortranOrder(const Dimensions& dimensions, uint64_t index) {
  uint64_t position = 0;
  for (size_t axis = dimensions.size(); axis-- != 0; index /= dimensions[axis])
    position = position * dimensions[axis] + index % dimensions[axis];
  return position;
}

}  // namespace

Dtype BinaryArray::dtype() const {
  if (kind == Kind::kBf16) return Dtype::kBf16;
  if (kind != Kind::kFloat || width >= 8) return Dtype::kF64;
  return width == 4 ? Dtype::kF32 : Dtype::kF16;
}

absl::StatusOr<Column> ElementsOf(
    const BinaryArray& array, const std::shared_ptr<const InputFile>& file) {
  if (!array.fortran_order) {
    return Column([array, file](uint64_t first, std::span<double> out) {
      return ReadInOrder(array, *file, first, out);
    });
  }
  // Neighbours in C order are spread over the whole file.
  GAMMAD_ASSIGN_OR_RETURN(
      std::string all, file->ReadUpTo(array.offset, array.size * array.width));
  const auto bytes = std::make_shared<const std::string>(std::move(all));
  return Column([array, bytes](uint64_t first, std::span<double> out) {
    for (size_t i = 0; i < out.size(); ++i) {
      const uint64_t position = InFortranOrder(*array.dimensions, first + i);
      const auto x = Decode(array, bytes->data() + position * array.width);
      if (!x) return LosesDigits(first + i);
      out[i] = *x;
    }
    return absl::OkStatus();
  });
}

}  // namespace gammad::cli
