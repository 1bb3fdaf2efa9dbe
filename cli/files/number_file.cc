#include "cli/files/number_file.h"

#include <algorithm>
#include <array>
#include <deque>
#include <memory>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cli/files/input_file.h"
#include "cli/files/npy.h"
#include "cli/files/text_values.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "kernels/work/work.h"

namespace gammad::cli {
namespace {

// Enough of an array's bytes to guess what its elements are.
constexpr uint64_t kBytesToSee = 1 << 16;

template <typename Word>
absl::StatusOr<std::vector<Word>> WordsAt(const InputFile& file,
                                          uint64_t offset, uint64_t bytes) {
  std::vector<Word> words(std::min(bytes, kBytesToSee) / sizeof(Word));
  GAMMAD_RETURN_IF_ERROR(file.Read(
      offset,
      {reinterpret_cast<char*>(words.data()), words.size() * sizeof(Word)}));
  return words;
}

absl::Status CheckCount(uint64_t size, const NumberFileOptions& options) {
  if (size <= options.most) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("it has too many values; this command takes at most ",
                   Grouped(options.most)));
}

// Formats that are easily taken for one that we read.
absl::Status RefuseOtherFormats(absl::string_view start) {
  constexpr std::array<std::pair<absl::string_view, const char*>, 4> kOthers = {
      {{"PK\x03\x04",
        "it is a zip archive, such as .npz or .xlsx; save one array with "
        "numpy.save, or one sheet as CSV"},
       {"\x80", "it is a Python pickle; save the array with numpy.save"},
       {"\x1F\x8B", "it is compressed; unpack it with gunzip"},
       {"\x89HDF", "it is an HDF5 file; save one array with numpy.save"}}};
  for (const auto& [magic, message] : kOthers) {
    if (absl::StartsWith(start, magic))
      return absl::InvalidArgumentError(message);
  }
  return absl::OkStatus();
}

// We store bf16 as <u2, which NumPy also writes for real integers.
absl::StatusOr<BinaryArray> NpyArrayOf(const InputFile& file,
                                       const NumberFileOptions& options) {
  GAMMAD_ASSIGN_OR_RETURN(BinaryArray array, ParseNpy(file));
  if (array.kind != BinaryArray::Kind::kUnsigned || array.width != 2)
    return array;
  if (options.dtype == Dtype::kBf16) array.kind = BinaryArray::Kind::kBf16;
  if (options.dtype || array.big_endian) return array;
  GAMMAD_ASSIGN_OR_RETURN(
      const auto words, WordsAt<uint16_t>(file, array.offset, 2 * array.size));
  // As bf16, these would all be below 1e-28. Many zeros suggest a tiny shape.
  if (std::ranges::all_of(words, [](uint16_t x) { return x != 0 && x < 4096; }))
    return array;
  return absl::InvalidArgumentError(absl::StrCat(
      "it holds 16-bit integers; if they are the bits of bf16 values, add ",
      options.dtype_flag, " bf16, and if they are numbers, ",
      options.dtype_flag, " f64"));
}

// The low half of an f64 is 0 or random, so half of those have their top bit
// set. In a file of narrower, positive values that bit is a sign, and never is.
// With either sign, the next three bits begin an exponent, which for values of
// a usual size is 011 or 100. Of random halves, a quarter begin so.
bool MayBeNarrower(std::span<const uint32_t> words) {
  size_t low_halves = 0;
  size_t high_halves = 0;
  bool signs = false;
  std::set<uint32_t> distinct;
  for (size_t i = 0; i < words.size(); ++i) {
    signs |= words[i] >> 31 != 0;
    if (words[i] != 0) ++(i % 2 == 0 ? low_halves : high_halves);
    if (i % 2 == 0) distinct.insert(words[i]);
  }
  if (!signs) return 2 * low_halves > high_halves;
  const size_t usual = std::ranges::count_if(distinct, [](uint32_t word) {
    return (word >> 28 & 7) == 3 || (word >> 28 & 7) == 4;
  });
  // Chance gives this to at most one file of f64 values in 800,000.
  return usual >= distinct.size() / 2 + 6;
}

// Fortran's unformatted output has a record's length before and after it. This
// is the length of the first record, or of the last, or 0 if there is none.
absl::StatusOr<uint64_t> RecordLength(const InputFile& file, bool last) {
  const uint64_t size = file.size();
  if (size <= 8) return 0;
  GAMMAD_ASSIGN_OR_RETURN(const auto outer,
                          WordsAt<uint32_t>(file, last ? size - 4 : 0, 4));
  const uint64_t length = outer[0];
  if (length > size - 8) return 0;
  GAMMAD_ASSIGN_OR_RETURN(
      const auto inner,
      WordsAt<uint32_t>(file, last ? size - 8 - length : 4 + length, 4));
  return inner == outer ? length : 0;
}

absl::StatusOr<BinaryArray> RawArrayOf(const InputFile& file,
                                       const NumberFileOptions& options) {
  const Dtype dtype = options.dtype.value_or(Dtype::kF64);
  BinaryArray array = {.kind = dtype == Dtype::kBf16 ? BinaryArray::Kind::kBf16
                               : dtype == Dtype::kI64
                                   ? BinaryArray::Kind::kSigned
                                   : BinaryArray::Kind::kFloat,
                       .width = SizeOf(dtype)};
  uint64_t bytes = file.size();
  GAMMAD_ASSIGN_OR_RETURN(const uint64_t first, RecordLength(file, false));
  GAMMAD_ASSIGN_OR_RETURN(const uint64_t last, RecordLength(file, true));
  if (first != 0 && first == bytes - 8) {
    array.offset = 4;
    bytes = first;
  } else if (first != 0 && last != 0 && (first | last) % 4 == 0) {
    return absl::InvalidArgumentError(
        "it holds several of Fortran's records; write the array with one "
        "statement, or open the file with access='stream'");
  }
  array.size = bytes / array.width;
  const std::string advice =
      absl::StrCat("; a .bin file does not record its type, so give ",
                   options.dtype_flag, " f64, f32, f16 or bf16");
  if (bytes % array.width != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("its ", bytes, " bytes are not a whole number of ",
                     NameOf(dtype), " values", advice));
  }
  GAMMAD_ASSIGN_OR_RETURN(const auto words,
                          WordsAt<uint32_t>(file, array.offset, bytes));
  if (!options.dtype && MayBeNarrower(words))
    return absl::InvalidArgumentError("its values may be narrower than f64" +
                                      advice);
  return array;
}

absl::StatusOr<NumberFile> FromText(const InputFile& file,
                                    const NumberFileOptions& options) {
  GAMMAD_ASSIGN_OR_RETURN(TextValues read,
                          ReadTextValues(file, options.column, options.most));
  GAMMAD_RETURN_IF_ERROR(CheckCount(read.values.size(), options));
  const auto values =
      std::make_shared<const std::deque<double>>(std::move(read.values));
  return NumberFile{.size = values->size(),
                    .values =
                        [values](uint64_t first, std::span<double> out) {
                          std::copy_n(values->begin() + first, out.size(),
                                      out.begin());
                          return absl::OkStatus();
                        },
                    .notes = read.notes,
                    .columns = read.columns};
}

absl::StatusOr<NumberFile> OpenAnyFormat(const std::string& path,
                                         const NumberFileOptions& options) {
  GAMMAD_ASSIGN_OR_RETURN(const auto file, InputFile::Open(path));
  if (file->size() == 0) return absl::InvalidArgumentError("it is empty");
  GAMMAD_ASSIGN_OR_RETURN(const std::string start,
                          file->ReadUpTo(0, kNpyMagic.size()));
  const bool npy = start == kNpyMagic;
  if (!npy && !absl::EndsWithIgnoreCase(path, ".bin")) {
    GAMMAD_RETURN_IF_ERROR(RefuseOtherFormats(start));
    if (!absl::EndsWithIgnoreCase(path, ".npy"))
      return FromText(*file, options);
    return absl::InvalidArgumentError(
        "it is not a .npy file; make one with numpy.save");
  }
  GAMMAD_ASSIGN_OR_RETURN(
      const BinaryArray array,
      npy ? NpyArrayOf(*file, options) : RawArrayOf(*file, options));
  GAMMAD_RETURN_IF_ERROR(CheckCount(array.size, options));
  GAMMAD_ASSIGN_OR_RETURN(Column values, ElementsOf(array, file));
  return NumberFile{
      array.size,
      array.dimensions,
      array.dtype(),
      std::move(values),
      {},
      !npy || (array.width == 2 && array.kind != BinaryArray::Kind::kFloat &&
               array.kind != BinaryArray::Kind::kSigned)};
}

absl::Status CannotRead(const std::string& path, const absl::Status& cause) {
  return absl::InvalidArgumentError(
      absl::StrCat("cannot read ", Quoted(path), ": ", cause.message()));
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ColumnNamesOf(
    const std::string& path) {
  const auto layout = [&]() -> absl::StatusOr<TextLayout> {
    GAMMAD_ASSIGN_OR_RETURN(const auto file, InputFile::Open(path));
    GAMMAD_ASSIGN_OR_RETURN(const std::string start,
                            file->ReadUpTo(0, kNpyMagic.size()));
    if (start == kNpyMagic) return TextLayout();
    GAMMAD_RETURN_IF_ERROR(RefuseOtherFormats(start));
    return FindLayout(*file, {"all", "all"});
  }();
  if (!layout.ok()) return CannotRead(path, layout.status());
  return layout->names;
}

absl::StatusOr<NumberFile> OpenNumberFile(const std::string& path,
                                          const NumberFileOptions& options) {
  absl::StatusOr<NumberFile> file = OpenAnyFormat(path, options);
  if (!file.ok()) return CannotRead(path, file.status());
  file->values = [path, values = std::move(file->values)](
                     uint64_t first, std::span<double> out) {
    const absl::Status status = values(first, out);
    return status.ok() ? status : CannotRead(path, status);
  };
  for (std::string& note : file->notes)
    note = absl::StrCat(Quoted(path), ": ", note);
  return file;
}

}  // namespace gammad::cli
