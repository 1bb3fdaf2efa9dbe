#include "tests/drivers/cuda/fatbin.h"

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/cuda/fatbin_format.h"

namespace gammad::drivers::cuda {
namespace {

// A cubin runs within its major version, and PTX on anything at least as new.
bool RunsOn(const FatbinEntry& entry, int architecture) {
  const auto built_for = static_cast<int>(entry.architecture);
  return built_for <= architecture && (entry.kind == FatbinEntry::kPtx ||
                                       (entry.kind == FatbinEntry::kCubin &&
                                        built_for / 10 == architecture / 10));
}

// A module's file has a name such as gamma.fill.native.fatbin.
std::string DistributionOf(absl::string_view fatbin) {
  for (const auto& file :
       std::filesystem::directory_iterator(GAMMAD_MODULE_FOLDER)) {
    if (file.file_size() != fatbin.size()) continue;
    std::ostringstream bytes;
    bytes << std::ifstream(file.path(), std::ios::binary).rdbuf();
    const std::string name = file.path().filename();
    if (bytes.str() == fatbin) return name.substr(0, name.find('.'));
  }
  return "gamma";
}

}  // namespace

bool Image::HasKernel(const std::string& name) const {
  // A cubin has a section for each kernel.
  return absl::StrContains(code, is_cubin ? ".text." + name + '\0'
                                          : absl::StrCat(".entry ", name, "("));
}

CUresult ReadFatbin(const void* fatbin, int architecture, Image& image) {
  FatbinHeader header;
  std::memcpy(&header, fatbin, sizeof(header));
  if (header.magic != FatbinHeader::kMagic) return CUDA_ERROR_INVALID_IMAGE;
  image = {};
  image.fatbin_size = header.header_size + header.entries_size;
  image.distribution =
      DistributionOf({static_cast<const char*>(fatbin), image.fatbin_size});
  absl::string_view rest(static_cast<const char*>(fatbin) + header.header_size,
                         header.entries_size);
  while (!rest.empty()) {
    FatbinEntry entry;
    if (rest.size() < sizeof(entry)) return CUDA_ERROR_INVALID_IMAGE;
    std::memcpy(&entry, rest.data(), sizeof(entry));
    if (entry.header_size < sizeof(entry) || entry.header_size > rest.size() ||
        entry.code_size > rest.size() - entry.header_size) {
      return CUDA_ERROR_INVALID_IMAGE;
    }
    if (entry.compressed_size != 0)
      Misuse("compressed fatbins are not supported");
    const absl::string_view code =
        rest.substr(entry.header_size, entry.code_size);
    rest.remove_prefix(entry.header_size + entry.code_size);

    image.native_conversions |= entry.kind == FatbinEntry::kPtx &&
                                absl::StrContains(code, "cvt.rn.bf16.f32");
    if (!image.is_cubin && RunsOn(entry, architecture)) {
      image.code = std::string(code);
      image.is_cubin = entry.kind == FatbinEntry::kCubin;
    }
  }
  return image.code.empty() ? CUDA_ERROR_NO_BINARY_FOR_GPU : CUDA_SUCCESS;
}

}  // namespace gammad::drivers::cuda
