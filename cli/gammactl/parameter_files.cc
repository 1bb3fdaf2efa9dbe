#include "cli/gammactl/parameter_files.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "cli/files/npy.h"
#include "cli/files/number_file.h"
#include "cli/gammactl/report.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad::cli {
namespace {

// A file with no dimensions of its own goes with any of as many values.
absl::Status CheckMatch(const std::string& path, const NumberFile& file,
                        const ParameterFiles& earlier) {
  if (earlier.arrays.empty()) return absl::OkStatus();
  const std::string flag = "--" + earlier.arrays.front().name + "-file ";
  if (file.dimensions && earlier.dimensions &&
      file.dimensions != earlier.dimensions) {
    return absl::InvalidArgumentError(
        absl::StrCat(Quoted(path), " has the dimensions ",
                     ToString(*file.dimensions), " and ", flag,
                     ToString(*earlier.dimensions), "; they must be the same"));
  }
  if (earlier.count && file.size != *earlier.count) {
    return absl::InvalidArgumentError(
        absl::StrCat(Quoted(path), " has ", file.size, " values and ", flag,
                     *earlier.count, "; they must have as many"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ParameterFiles> OpenParameterFiles(const Arguments& arguments) {
  NumberFileOptions options = {.dtype_flag = "--file-dtype"};
  if (arguments.file_dtype) {
    GAMMAD_ASSIGN_OR_RETURN(
        options.dtype, ParseDtype(options.dtype_flag, *arguments.file_dtype));
  }
  ParameterFiles files;
  bool column_used = false;
  bool has_text = false;
  bool dtype_used = false;
  for (const auto& [name, flags] : arguments.parameters) {
    if (!flags.path) continue;
    options.column = {flags.column ? flags.column : arguments.column,
                      name.c_str()};
    GAMMAD_ASSIGN_OR_RETURN(NumberFile file,
                            OpenNumberFile(*flags.path, options));
    if (flags.column && file.dtype)
      return NoColumnsFor(absl::StrCat("--", name, "-column"));
    GAMMAD_RETURN_IF_ERROR(CheckMatch(*flags.path, file, files));
    PrintNotes(file.notes);
    has_text |= !file.dtype;
    column_used |= !file.dtype && !flags.column;
    dtype_used |= file.lacks_dtype || file.dtype == options.dtype;
    if (file.dimensions) files.dimensions = file.dimensions;
    files.count = file.size;
    files.arrays.emplace_back(name, std::move(file.values));
  }
  if (arguments.column && !has_text) return NoColumnsFor("--column");
  if (arguments.column && !column_used) {
    return absl::InvalidArgumentError(
        "--column has no effect, since each text file has a flag of its own "
        "for that; leave it out");
  }
  if (arguments.file_dtype && !dtype_used) {
    return absl::InvalidArgumentError(
        "--file-dtype is only for a parameter file that is a .bin, or a .npy "
        "of 16-bit unsigned integers; leave it out");
  }
  return files;
}

}  // namespace gammad::cli
