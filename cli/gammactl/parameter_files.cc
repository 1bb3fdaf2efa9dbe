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
  if (file.dimensions && earlier.dimensions &&
      file.dimensions != earlier.dimensions) {
    return absl::InvalidArgumentError(
        absl::StrCat(Quoted(path), " has the dimensions ",
                     ToString(*file.dimensions), " and --shape-file ",
                     ToString(*earlier.dimensions), "; they must be the same"));
  }
  if (earlier.count && file.size != *earlier.count) {
    return absl::InvalidArgumentError(absl::StrCat(
        Quoted(path), " has ", file.size, " values and --shape-file ",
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
  bool has_columns = false;
  const auto open = [&](const char* name, const ParameterFileFlags& flags,
                        Column& column) {
    if (!flags.path) return absl::OkStatus();
    options.column = {flags.column ? flags.column : arguments.column, name};
    GAMMAD_ASSIGN_OR_RETURN(NumberFile file,
                            OpenNumberFile(*flags.path, options));
    if (flags.column && file.dtype)
      return NoColumnsFor(absl::StrCat("--", name, "-column"));
    GAMMAD_RETURN_IF_ERROR(CheckMatch(*flags.path, file, files));
    PrintNotes(file.notes);
    has_columns = has_columns || !file.dtype;
    if (file.dimensions) files.dimensions = file.dimensions;
    files.count = file.size;
    column = std::move(file.values);
    return absl::OkStatus();
  };
  GAMMAD_RETURN_IF_ERROR(
      open("shape", arguments.shape_file, files.parameters.shapes));
  GAMMAD_RETURN_IF_ERROR(
      open("scale", arguments.scale_file, files.parameters.scales));
  GAMMAD_RETURN_IF_ERROR(
      open("rate", arguments.rate_file, files.parameters.rates));
  if (arguments.column && !has_columns) return NoColumnsFor("--column");
  if (arguments.file_dtype && !files.count)
    return absl::InvalidArgumentError(
        "--file-dtype is for parameter files, and none is given");
  return files;
}

}  // namespace gammad::cli
