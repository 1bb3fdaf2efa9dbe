#include "cli/files/npy.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "kernels/work/work.h"

namespace gammad::cli {
namespace {

// The text from `key` up to `end`. Empty if either is missing.
absl::string_view Field(absl::string_view header, absl::string_view key,
                        char end) {
  const size_t start = header.find(key);
  if (start == absl::string_view::npos) return {};
  header.remove_prefix(start + key.size());
  return absl::StrContains(header, end) ? header.substr(0, header.find(end) + 1)
                                        : "";
}

absl::Status ParseElementType(absl::string_view type, BinaryArray& array) {
  using Kind = BinaryArray::Kind;
  const char code = type[1];
  if (code == 'O')
    return absl::InvalidArgumentError(
        "it holds pickled Python objects; save it as floats");
  // NumPy saves the bfloat16 of JAX and ml_dtypes as two opaque bytes.
  const bool bf16 = type.substr(1) == "V2";
  if (!absl::StrContains("<>|=", type[0]) ||
      !(bf16 || absl::StrContains("fiu", code)) ||
      !absl::SimpleAtoi(type.substr(2), &array.width) ||
      !std::has_single_bit(array.width) ||
      array.width > (code == 'f' ? 16 : 8) ||
      (code == 'f' && array.width == 1)) {
    return absl::InvalidArgumentError(
        absl::StrCat("its type is ", Quoted(type),
                     "; it must be a real floating-point or integer type"));
  }
  array.big_endian = type[0] == '>';
  if (bf16) array.kind = Kind::kBf16;
  if (code == 'i') array.kind = Kind::kSigned;
  if (code == 'u') array.kind = Kind::kUnsigned;
  return absl::OkStatus();
}

absl::StatusOr<BinaryArray> ParseHeader(absl::string_view header) {
  const std::string text =
      absl::StrReplaceAll(header, {{" ", ""}, {"\"", "'"}});
  if (absl::StrContains(text, "'descr':["))
    return absl::InvalidArgumentError(
        "it holds records; save one field of them");
  const absl::string_view type =
      absl::StripSuffix(Field(text, "'descr':'", '\''), "'");
  const absl::string_view shape = Field(text, "'shape':(", ')');
  BinaryArray array;
  array.fortran_order = absl::StrContains(text, "'fortran_order':True");
  const auto damaged = [header] {
    return absl::InvalidArgumentError("its header is damaged: " +
                                      Quoted(header));
  };
  if (type.size() < 2 || shape.empty() ||
      !(array.fortran_order ||
        absl::StrContains(text, "'fortran_order':False")))
    return damaged();
  GAMMAD_RETURN_IF_ERROR(ParseElementType(type, array));
  Dimensions& dimensions = array.dimensions.emplace();
  for (const absl::string_view number :
       absl::StrSplit(shape, absl::ByAnyChar(",)"), absl::SkipEmpty())) {
    // Python 2 wrote 3L.
    if (dimensions.size() == 64 ||
        !absl::SimpleAtoi(absl::StripSuffix(number, "L"),
                          &dimensions.emplace_back()) ||
        __builtin_mul_overflow(array.size, dimensions.back(), &array.size)) {
      return damaged();
    }
  }
  return array;
}

absl::Status CheckEnd(const BinaryArray& array, const InputFile& file) {
  const uint64_t held = (file.size() - array.offset) / array.width;
  if (array.size > held) {
    return absl::InvalidArgumentError(
        absl::StrCat("it is truncated: its header claims ", array.size,
                     " values, and it holds ", held));
  }
  const uint64_t end = array.offset + array.size * array.width;
  if (end == file.size()) return absl::OkStatus();
  GAMMAD_ASSIGN_OR_RETURN(const std::string next,
                          file.ReadUpTo(end, kNpyMagic.size()));
  if (next == kNpyMagic) {
    return absl::InvalidArgumentError(
        "it holds several arrays, saved one after another; it must hold one");
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "it has ", file.size() - end, " bytes after the end of the ", array.size,
      " values that its header claims; save the whole array again"));
}

}  // namespace

std::string ToString(const Dimensions& dimensions) {
  return absl::StrCat("(", absl::StrJoin(dimensions, ", "),
                      dimensions.size() == 1 ? ",)" : ")");
}

std::string NpyHeader(Dtype dtype, const Dimensions& dimensions) {
  std::string text = absl::StrCat(
      "{'descr': '<",
      dtype == Dtype::kBf16  ? "u"
      : dtype == Dtype::kI64 ? "i"
                             : "f",
      SizeOf(dtype),
      "', 'fortran_order': False, 'shape': ", ToString(dimensions), ", }");
  // Version 1.0 has 10 bytes before the text, which pads the whole to 64s.
  text.resize((text.size() + 11 + 63) / 64 * 64 - 11, ' ');
  text += '\n';
  return absl::StrCat(kNpyMagic,
                      std::string{1, 0, static_cast<char>(text.size()),
                                  static_cast<char>(text.size() >> 8)},
                      text);
}

absl::StatusOr<BinaryArray> ParseNpy(const InputFile& file) {
  // Two bytes of version, and then the header's length.
  GAMMAD_ASSIGN_OR_RETURN(const std::string start,
                          file.ReadUpTo(kNpyMagic.size(), 6));
  const absl::Status cut =
      absl::InvalidArgumentError("it is truncated within its header");
  if (start.size() < 6) return cut;
  if (start[0] < 1 || start[0] > 3) {
    return absl::InvalidArgumentError(absl::StrCat(
        "its format version is ", int{start[0]}, "; it must be 1, 2 or 3"));
  }
  const size_t length_bytes = start[0] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, start.data() + 2, length_bytes);
  const uint64_t begin = kNpyMagic.size() + 2 + length_bytes;
  if (begin + length > file.size()) return cut;
  GAMMAD_ASSIGN_OR_RETURN(
      const std::string header,
      file.ReadUpTo(begin, std::min<uint32_t>(length, 1 << 16)));
  GAMMAD_ASSIGN_OR_RETURN(BinaryArray array, ParseHeader(header));
  array.offset = begin + length;
  GAMMAD_RETURN_IF_ERROR(CheckEnd(array, file));
  return array;
}

}  // namespace gammad::cli
