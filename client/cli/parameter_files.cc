#include "client/cli/parameter_files.h"

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad::cli {

absl::StatusOr<ParameterFiles> OpenParameterFiles(const Arguments& arguments) {
  ParameterFiles files;
  const auto open = [&files](const std::optional<std::string>& path,
                             Column& column) {
    if (!path) return absl::OkStatus();
    GAMMAD_ASSIGN_OR_RETURN(const NpyArray array, NpyArray::Open(*path));
    if (files.dimensions && files.dimensions != array.dimensions()) {
      return absl::InvalidArgumentError(
          absl::StrCat(Quoted(*path), " has the dimensions ",
                       ToString(array.dimensions()), " and --shape-file ",
                       ToString(*files.dimensions), "; they must be the same"));
    }
    files.dimensions = array.dimensions();
    files.count = array.size();
    column = [array](uint64_t first, std::span<double> out) {
      array.Read(first, out);
      return absl::OkStatus();
    };
    return absl::OkStatus();
  };
  GAMMAD_RETURN_IF_ERROR(open(arguments.shape_file, files.parameters.shapes));
  GAMMAD_RETURN_IF_ERROR(open(arguments.scale_file, files.parameters.scales));
  GAMMAD_RETURN_IF_ERROR(open(arguments.rate_file, files.parameters.rates));
  return files;
}

}  // namespace gammad::cli
