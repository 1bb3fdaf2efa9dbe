#include "client/cli/npy.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/descriptor.h"
#include "common/mapping.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "kernels/spec.h"

namespace gammad::cli {
namespace {

constexpr absl::string_view kMagic = "\x93NUMPY";

// The text from `key` up to `end`. Empty if either is missing.
absl::string_view Field(absl::string_view header, absl::string_view key,
                        char end) {
  const size_t start = header.find(key);
  if (start == absl::string_view::npos) return {};
  header.remove_prefix(start + key.size());
  return absl::StrContains(header, end) ? header.substr(0, header.find(end) + 1)
                                        : "";
}

}  // namespace

std::string ToString(const Dimensions& dimensions) {
  return absl::StrCat("(", absl::StrJoin(dimensions, ", "),
                      dimensions.size() == 1 ? ",)" : ")");
}

std::string NpyHeader(Dtype dtype, const Dimensions& dimensions) {
  std::string text = absl::StrCat(
      "{'descr': '<", dtype == Dtype::kBf16 ? "u" : "f", SizeOf(dtype),
      "', 'fortran_order': False, 'shape': ", ToString(dimensions), ", }");
  // Version 1.0 has 10 bytes before the text, which pads the whole to 64s.
  text.resize((text.size() + 11 + 63) / 64 * 64 - 11, ' ');
  text += '\n';
  return absl::StrCat(kMagic,
                      std::string{1, 0, static_cast<char>(text.size()),
                                  static_cast<char>(text.size() >> 8)},
                      text);
}

absl::Status NpyArray::ParseHeader(absl::string_view header) {
  const std::string text =
      absl::StrReplaceAll(header, {{" ", ""}, {"\"", "'"}});
  if (absl::StrContains(text, "'descr':["))
    return absl::InvalidArgumentError(
        "it holds records; save one field of them");
  const absl::string_view type =
      absl::StripSuffix(Field(text, "'descr':'", '\''), "'");
  const absl::string_view shape = Field(text, "'shape':(", ')');
  fortran_order_ = absl::StrContains(text, "'fortran_order':True");
  const auto damaged = [header] {
    return absl::InvalidArgumentError("its header is damaged: " +
                                      Quoted(header));
  };
  if (type.size() < 2 || shape.empty() ||
      !(fortran_order_ || absl::StrContains(text, "'fortran_order':False")))
    return damaged();
  big_endian_ = type[0] == '>';
  kind_ = type[1];
  if (kind_ == 'O')
    return absl::InvalidArgumentError(
        "it holds pickled Python objects; save it as floats");
  if (!absl::StrContains("<>|=", type[0]) || !absl::StrContains("fiu", kind_) ||
      !absl::SimpleAtoi(type.substr(2), &width_) ||
      !std::has_single_bit(width_) || width_ > (kind_ == 'f' ? 16 : 8) ||
      (kind_ == 'f' && width_ == 1)) {
    return absl::InvalidArgumentError(
        absl::StrCat("its type is ", Quoted(type),
                     "; it must be a real floating-point or integer type"));
  }
  for (const absl::string_view number :
       absl::StrSplit(shape, absl::ByAnyChar(",)"), absl::SkipEmpty())) {
    // Python 2 wrote 3L.
    if (dimensions_.size() == 64 ||
        !absl::SimpleAtoi(absl::StripSuffix(number, "L"),
                          &dimensions_.emplace_back()) ||
        __builtin_mul_overflow(size_, dimensions_.back(), &size_)) {
      return damaged();
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<NpyArray> NpyArray::Parse(absl::string_view bytes) {
  if (absl::StartsWith(bytes, "PK"))
    return absl::InvalidArgumentError(
        "it is a zip archive, such as .npz; save one array with numpy.save");
  if (absl::StartsWith(bytes, "\x80"))
    return absl::InvalidArgumentError(
        "it is a Python pickle; save the array with numpy.save");
  if (!absl::ConsumePrefix(&bytes, kMagic))
    return absl::InvalidArgumentError(
        "it is not a .npy file; make one with numpy.save");
  const absl::Status cut =
      absl::InvalidArgumentError("it is truncated within its header");
  if (bytes.size() < 6) return cut;
  if (bytes[0] < 1 || bytes[0] > 3) {
    return absl::InvalidArgumentError(absl::StrCat(
        "its format version is ", int{bytes[0]}, "; it must be 1, 2 or 3"));
  }
  const size_t length_bytes = bytes[0] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, bytes.data() + 2, length_bytes);
  bytes.remove_prefix(2 + length_bytes);
  if (length > bytes.size()) return cut;
  NpyArray array;
  GAMMAD_RETURN_IF_ERROR(
      array.ParseHeader(bytes.substr(0, std::min<uint32_t>(length, 1 << 16))));
  bytes.remove_prefix(length);
  if (array.size_ > bytes.size() / array.width_) {
    return absl::InvalidArgumentError(
        absl::StrCat("it is truncated: its header claims ", array.size_,
                     " values, and it holds ", bytes.size() / array.width_));
  }
  if (absl::StartsWith(bytes.substr(array.size_ * array.width_), kMagic)) {
    return absl::InvalidArgumentError(
        "it holds several arrays, saved one after another; it must hold one");
  }
  array.data_ = bytes.data();
  return array;
}

absl::StatusOr<NpyArray> NpyArray::Open(const std::string& path) {
  absl::StatusOr<NpyArray> array = [&path]() -> absl::StatusOr<NpyArray> {
    const Descriptor file(
        open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat info {};
    if (!file.valid() || fstat(file.get(), &info) != 0)
      return absl::InvalidArgumentError(std::generic_category().message(errno));
    if (!S_ISREG(info.st_mode))
      return absl::InvalidArgumentError("it is not a regular file");
    if (info.st_size == 0) return absl::InvalidArgumentError("it is empty");
    GAMMAD_ASSIGN_OR_RETURN(const auto mapping,
                            Map(file.get(), info.st_size, PROT_READ));
    GAMMAD_ASSIGN_OR_RETURN(NpyArray parsed,
                            Parse({reinterpret_cast<const char*>(mapping.get()),
                                   static_cast<size_t>(info.st_size)}));
    parsed.mapping_ = mapping;
    return parsed;
  }();
  if (array.ok()) return array;
  return absl::InvalidArgumentError(absl::StrCat(
      "cannot read ", Quoted(path), ": ", array.status().message()));
}

Dtype NpyArray::dtype() const {
  if (kind_ == 'u' && width_ == 2) return Dtype::kBf16;
  if (kind_ != 'f' || width_ >= 8) return Dtype::kF64;
  return width_ == 4 ? Dtype::kF32 : Dtype::kF16;
}

double NpyArray::At(uint64_t position) const {
  std::array<std::byte, 16> bytes{};
  std::memcpy(bytes.data(), data_ + position * width_, width_);
  if (big_endian_) std::reverse(bytes.begin(), bytes.begin() + width_);
  if (width_ == 16)
    return static_cast<double>(ReadElement<long double>(bytes.data(), 0));
  const auto bits = ReadElement<uint64_t>(bytes.data(), 0);
  const size_t unused = 64 - 8 * width_;
  if (kind_ == 'u') return static_cast<double>(bits);
  if (kind_ == 'i')
    return static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
  if (width_ != 2)
    return Widen(width_ == 8 ? Dtype::kF64 : Dtype::kF32, bytes.data(), 0);
  // No sample is NaN, so Widen does not know them.
  return (bits & 0x7FFF) > 0x7C00 ? std::nan("")
                                  : Widen(Dtype::kF16, bytes.data(), 0);
}

void NpyArray::Read(uint64_t first, std::span<double> out) const {
  if (!fortran_order_ && !big_endian_ && kind_ == 'f' &&
      width_ == sizeof(double)) {
    std::copy_n(data_ + first * width_, out.size_bytes(),
                reinterpret_cast<char*>(out.data()));
    return;
  }
  for (size_t i = 0; i < out.size(); ++i) {
    uint64_t position = fortran_order_ ? 0 : first + i;
    // The same indices, with their significance reversed.
    for (uint64_t axis = fortran_order_ ? dimensions_.size() : 0,
                  rest = first + i;
         axis-- != 0; rest /= dimensions_[axis]) {
      position = position * dimensions_[axis] + rest % dimensions_[axis];
    }
    out[i] = At(position);
  }
}

}  // namespace gammad::cli
