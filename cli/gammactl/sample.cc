#include <unistd.h>

#include <iostream>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cli/files/npy.h"
#include "cli/files/output_file.h"
#include "cli/gammactl/call.h"
#include "cli/gammactl/commands.h"
#include "cli/gammactl/memory.h"
#include "cli/gammactl/progress.h"
#include "cli/gammactl/report.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "gammad/client.h"

namespace gammad::cli {
namespace {

enum class Format { kNpy, kRaw, kText };

absl::StatusOr<Format> FormatOf(const std::string& path) {
  if (absl::EndsWithIgnoreCase(path, ".npy")) return Format::kNpy;
  if (absl::EndsWithIgnoreCase(path, ".bin")) return Format::kRaw;
  if (absl::EndsWithIgnoreCase(path, ".csv") || path == "-")
    return Format::kText;
  return absl::InvalidArgumentError(absl::StrCat(
      "--output is ", Quoted(path),
      "; it must end in .npy, .csv or .bin, or be - for standard output"));
}

absl::StatusOr<Transport> TransportOf(const std::string& name) {
  if (name == "auto") return Transport::kAuto;
  if (name == "grpc") return Transport::kGrpc;
  if (name == "shm") return Transport::kSharedMemory;
  return absl::InvalidArgumentError(absl::StrCat(
      "--transport is ", Quoted(name), "; it must be auto, grpc or shm"));
}

std::vector<std::string> InputsOf(const Arguments& arguments,
                                  const Call& call) {
  const ClientOptions& client = arguments.client;
  std::vector<std::string> paths = {client.ca_file, client.certificate_file,
                                    client.key_file, client.token_file};
  paths.insert(paths.end(), call.model_files.begin(), call.model_files.end());
  for (const auto& [name, flags] : arguments.parameters) {
    if (flags.path) paths.push_back(*flags.path);
  }
  return paths;
}

// A narrow value is printed as an f64, so it reads back exactly at any width.
// A row is a line.
std::string ToText(const Work& work, const Batch& batch) {
  std::string text;
  const std::byte* const data = batch.data.data();
  for (size_t i = 0; i < batch.count * work.values(); ++i) {
    absl::StrAppend(&text,
                    work.dtype == Dtype::kI64
                        ? absl::StrCat(ReadElement<int64_t>(data, i))
                        : Shortest(Widen(work.dtype, data, i)),
                    (i + 1) % work.values() == 0 ? "\n" : ",");
  }
  return text;
}

template <typename Word>
uint64_t CountZeroWords(const Batch& batch) {
  uint64_t zeros = 0;
  for (size_t i = 0; i < batch.data.size() / sizeof(Word); ++i) {
    zeros += ReadElement<Word>(batch.data.data(), i) == 0 ? 1 : 0;
  }
  return zeros;
}

uint64_t CountZeros(Dtype dtype, const Batch& batch) {
  if (SizeOf(dtype) == 8) return CountZeroWords<uint64_t>(batch);
  if (dtype == Dtype::kF32) return CountZeroWords<uint32_t>(batch);
  return CountZeroWords<uint16_t>(batch);
}

// Returns how many values were zero.
absl::StatusOr<uint64_t> Save(BatchReader& reader, Format format,
                              const Call& call, bool show_progress,
                              OutputFile& file) {
  const Spec& spec = reader.spec();
  const auto write = [&file](const std::string& text) {
    return file.Write(std::as_bytes(std::span(text)));
  };
  if (format == Format::kNpy) {
    GAMMAD_RETURN_IF_ERROR(write(NpyHeader(spec.dtype, call.dimensions)));
  }
  ProgressMeter meter(spec.count);
  uint64_t zeros = 0;
  while (true) {
    GAMMAD_ASSIGN_OR_RETURN(const std::optional<Batch> batch, reader.Next());
    if (!batch) break;
    GAMMAD_RETURN_IF_ERROR(format == Format::kText
                               ? write(ToText(call.work, *batch))
                               : file.Write(batch->data));
    zeros += CountZeros(spec.dtype, *batch);
    if (show_progress) meter(batch->offset + batch->count - spec.offset);
  }
  GAMMAD_RETURN_IF_ERROR(file.Commit());
  return zeros;
}

}  // namespace

absl::Status RunSample(const Arguments& arguments) {
  GAMMAD_ASSIGN_OR_RETURN(const Call call, ToCall(arguments));
  GAMMAD_ASSIGN_OR_RETURN(const Format format, FormatOf(arguments.output));
  SampleOptions options;
  GAMMAD_ASSIGN_OR_RETURN(options.transport, TransportOf(arguments.transport));
  GAMMAD_ASSIGN_OR_RETURN(options.batch,
                          ParseWhole("--batch", arguments.batch));
  GAMMAD_ASSIGN_OR_RETURN(
      const auto file,
      OutputFile::Create(arguments.output, InputsOf(arguments, call)));
  // The parameters may have taken what room there was.
  GAMMAD_RETURN_IF_ERROR(CheckRoomToConnect());
  GAMMAD_ASSIGN_OR_RETURN(const Client client,
                          Client::Connect(arguments.client));
  GAMMAD_ASSIGN_OR_RETURN(
      const auto reader,
      DaemonCalls(client, call.samples.devices).Read(call.bound, options));
  if (!arguments.seed) {
    std::cerr << "gammactl: repeat these samples with --seed "
              << reader->spec().seed << "\n";
  }
  const bool samples_on_screen =
      arguments.output == "-" && isatty(STDOUT_FILENO) != 0;
  GAMMAD_ASSIGN_OR_RETURN(
      const uint64_t zeros,
      Save(*reader, format, call, !samples_on_screen, *file));
  WarnOfZeros(call.work, zeros);
  return absl::OkStatus();
}

}  // namespace gammad::cli
