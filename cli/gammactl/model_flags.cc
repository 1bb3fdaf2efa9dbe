#include "cli/gammactl/model_flags.h"

#include <unistd.h>

#include <fstream>
#include <list>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/files/number_file.h"
#include "cli/gammactl/report.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "gammad/model.h"
#include "model/program.h"
#include "model/tokens.h"

namespace gammad::cli {
namespace {

bool Exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

absl::StatusOr<std::string> ReadText(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(model::kMostTextBytes + 1, '\0');
  file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) {
    return absl::InvalidArgumentError(
        absl::ErrnoToStatus(errno, "cannot read " + Quoted(path)).message());
  }
  text.resize(file.gcount());
  if (absl::StartsWith(text, "\xFF\xFE") || absl::StartsWith(text, "\xFE\xFF"))
    return absl::InvalidArgumentError(Quoted(path) +
                                      " is UTF-16; save it as UTF-8");
  return text;
}

class DataReader {
 public:
  DataReader(std::optional<Dtype> dtype, std::vector<std::string>& paths)
      : dtype_(dtype), paths_(paths) {}

  const std::vector<Argument>& data() const { return data_; }

  absl::Status Add(const std::string& name, const std::string& value) {
    const absl::StatusOr<std::vector<double>> numbers = ParseReals("", value);
    if (numbers.ok() && numbers->size() == 1) {
      data_.emplace_back(name, numbers->front());
    } else if (numbers.ok()) {
      data_.emplace_back(name, ArrayOf(arrays_.emplace_back(*numbers)));
    } else if (const size_t colon = value.rfind(':'); Exists(value)) {
      return AddFile(name, value, std::nullopt);
    } else if (colon != std::string::npos && Exists(value.substr(0, colon))) {
      return AddFile(name, value.substr(0, colon), value.substr(colon + 1));
    } else {
      return absl::InvalidArgumentError(absl::StrCat(
          "--data gives ", Escaped(name), " as ", Quoted(value),
          ", which is no number, no list such as 1,2.5, and no file"));
    }
    return absl::OkStatus();
  }

  // Those of its columns that are wanted, and that no other flag has given.
  absl::Status AddTable(const std::string& path,
                        const std::vector<std::string>& wanted) {
    GAMMAD_ASSIGN_OR_RETURN(const auto columns, ColumnNamesOf(path));
    const size_t before = data_.size();
    for (const std::string& name : wanted) {
      const auto same = [&](const std::string& column) {
        return absl::EqualsIgnoreCase(column, name);
      };
      if (std::ranges::any_of(columns, same) &&
          std::ranges::count(data_, name, &Argument::name) == 0)
        GAMMAD_RETURN_IF_ERROR(AddFile(name, path, name, /*quiet=*/true));
    }
    if (data_.size() != before) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat(
        "the model reads no column of ", Quoted(path),
        columns.empty() ? ", which has no header"
                        : ", which has " + Quoted(absl::StrJoin(columns, ", ")),
        "; name the datum, as in --data NAME=FILE"));
  }

 private:
  absl::Status AddFile(const std::string& name, const std::string& path,
                       const std::optional<std::string>& column,
                       bool quiet = false) {
    const absl::StatusOr<NumberFile> file =
        OpenNumberFile(path, {{column, name}, dtype_, "--file-dtype", left_});
    if (!file.ok()) {
      return absl::InvalidArgumentError(absl::StrReplaceAll(
          file.status().message(), {{"--column all", "NAME=FILE:all"},
                                    {"--column", "NAME=FILE:COLUMN"}}));
    }
    if (column && file->dtype) return NoColumnsFor("NAME=FILE:COLUMN");
    std::vector<std::string> notes = file->notes;
    std::erase_if(notes, [quiet](const std::string& note) {
      return quiet && absl::StrContains(note, ": reading column ");
    });
    PrintNotes(notes);
    paths_.push_back(path);
    left_ -= file->size;
    std::vector<double>& values = arrays_.emplace_back(file->size);
    GAMMAD_RETURN_IF_ERROR(file->values(0, values));
    Dimensions dimensions = file->dimensions.value_or(Dimensions{file->size});
    if (column == "all" && file->columns > 1 && file->size % file->columns == 0)
      dimensions = {file->size / file->columns, file->columns};
    data_.emplace_back(name, Array{values.data(),
                                   Dtype::kF64,
                                   {dimensions.begin(), dimensions.end()}});
    return absl::OkStatus();
  }

  const std::optional<Dtype> dtype_;
  std::vector<std::string>& paths_;
  uint64_t left_ = model::kMostDataValues;
  std::list<std::vector<double>> arrays_;
  std::vector<Argument> data_;
};

absl::Status RefuseOtherFlags(const Arguments& arguments) {
  const auto refuse = [](absl::string_view flag) {
    return absl::InvalidArgumentError(absl::StrCat(
        "--", flag, " is for a distribution; a model takes --data NAME=VALUE"));
  };
  for (const auto& [name, flags] : arguments.parameters) {
    if (flags.value) return refuse(name);
    if (flags.path) return refuse(name + "-file");
  }
  return arguments.column ? refuse("column") : absl::OkStatus();
}

}  // namespace

absl::StatusOr<Distribution> ReadModel(const Arguments& arguments,
                                       std::vector<std::string>& paths) {
  GAMMAD_RETURN_IF_ERROR(RefuseOtherFlags(arguments));
  GAMMAD_ASSIGN_OR_RETURN(std::string text, ReadText(arguments.model));
  GAMMAD_RETURN_IF_ERROR(model::CheckTextSize(text.size()));
  paths.push_back(arguments.model);
  std::optional<Dtype> dtype;
  if (arguments.file_dtype) {
    GAMMAD_ASSIGN_OR_RETURN(dtype,
                            ParseDtype("--file-dtype", *arguments.file_dtype));
  }
  DataReader reader(dtype, paths);
  std::vector<std::string> tables;
  for (const std::string& word : arguments.data) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos ||
        (!model::IsName(word.substr(0, equals)) && Exists(word))) {
      tables.push_back(word);
      continue;
    }
    GAMMAD_RETURN_IF_ERROR(
        reader.Add(word.substr(0, equals), word.substr(equals + 1)));
  }
  for (const std::string& path : tables) {
    GAMMAD_ASSIGN_OR_RETURN(const auto wanted, model::NamesOnlyRead(text));
    GAMMAD_RETURN_IF_ERROR(reader.AddTable(path, wanted));
  }
  GAMMAD_ASSIGN_OR_RETURN(const Model model,
                          Model::Create(std::move(text), reader.data()));
  return model.Result(arguments.result);
}

}  // namespace gammad::cli
