#include "tests/drivers/cuda/fatbin.h"

#include <cstdint>
#include <cstring>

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

bool HasNativeConversions(absl::string_view ptx) {
  return absl::StrContains(ptx, "cvt.rn.bf16.f32");
}

CUresult ReadBarePtx(absl::string_view text, Image& image) {
  if (!absl::StrContains(text, ".version")) return CUDA_ERROR_INVALID_IMAGE;
  image = {std::string(text), "", HasNativeConversions(text), text.size()};
  return CUDA_SUCCESS;
}

}  // namespace

bool Image::HasKernel(const std::string& name) const {
  // A cubin has a section for each kernel.
  return cubin.empty()
             ? absl::StrContains(ptx, absl::StrCat(".entry ", name, "("))
             : absl::StrContains(cubin, ".text." + name + '\0');
}

CUresult ReadImage(const void* data, int architecture, Image& image) {
  const auto* const bytes = static_cast<const char*>(data);
  FatbinHeader header;
  std::memcpy(&header, bytes, sizeof(header));
  if (header.magic != FatbinHeader::kMagic) return ReadBarePtx(bytes, image);
  image = {};
  image.size = header.header_size + header.entries_size;
  uint32_t newest = 0;
  absl::string_view rest(bytes + header.header_size, header.entries_size);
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

    const bool is_ptx = entry.kind == FatbinEntry::kPtx;
    image.native_conversions |= is_ptx && HasNativeConversions(code);
    if (!RunsOn(entry, architecture)) continue;
    if (!is_ptx) {
      image.cubin = std::string(code);
    } else if (entry.architecture > newest) {
      newest = entry.architecture;
      image.ptx = std::string(code.substr(0, code.find('\0')));
    }
  }
  return image.ptx.empty() && image.cubin.empty() ? CUDA_ERROR_NO_BINARY_FOR_GPU
                                                  : CUDA_SUCCESS;
}

}  // namespace gammad::drivers::cuda
