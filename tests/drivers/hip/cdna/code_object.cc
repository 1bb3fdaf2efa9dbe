#include "tests/drivers/hip/cdna/code_object.h"

#include <elf.h>

#include <cstring>
#include <list>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/hip/cdna/decode.h"

namespace gammad::drivers::cdna {
namespace {

template <typename T>
T ReadAt(const void* start, size_t offset) {
  T value;
  std::memcpy(&value, static_cast<const char*>(start) + offset, sizeof(value));
  return value;
}

Elf64_Shdr SectionOf(const std::string& image, size_t number) {
  return ReadAt<Elf64_Shdr>(image.data(),
                            ReadAt<Elf64_Ehdr>(image.data(), 0).e_shoff +
                                number * sizeof(Elf64_Shdr));
}

uint64_t AddressOf(const std::string& image, const std::string& name) {
  for (size_t i = 0; i < ReadAt<Elf64_Ehdr>(image.data(), 0).e_shnum; ++i) {
    const Elf64_Shdr table = SectionOf(image, i);
    if (table.sh_type == SHT_RELA) Misuse("relocations are not supported");
    if (table.sh_type != SHT_SYMTAB) continue;
    const char* const names = &image[SectionOf(image, table.sh_link).sh_offset];
    for (size_t at = 0; at < table.sh_size; at += sizeof(Elf64_Sym)) {
      const auto symbol = ReadAt<Elf64_Sym>(image.data(), table.sh_offset + at);
      if (name == names + symbol.st_name) return symbol.st_value;
    }
  }
  Misuse("there is no symbol ", name);
}

}  // namespace

const CodeObject* CodeObject::At(const char* image) {
  constexpr int kVersion5 = 3;
  if (std::memcmp(image, ELFMAG, SELFMAG) != 0) return nullptr;
  const auto header = ReadAt<Elf64_Ehdr>(image, 0);
  if (header.e_machine != EM_AMDGPU || header.e_type != ET_DYN ||
      header.e_ident[EI_ABIVERSION] != kVersion5)
    return nullptr;
  std::string bytes(image,
                    header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr));
  static auto* const mutex = new absl::Mutex;
  static auto* const known = new std::list<CodeObject>;
  const absl::MutexLock lock(mutex);
  for (const CodeObject& code : *known) {
    if (code.image() == bytes) return &code;
  }
  return &known->emplace_back(std::move(bytes));
}

CodeObject::CodeObject(std::string image) : image_(std::move(image)) {
  const auto header = ReadAt<Elf64_Ehdr>(image_.data(), 0);
  for (size_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = ReadAt<Elf64_Phdr>(
        image_.data(), header.e_phoff + i * sizeof(Elf64_Phdr));
    if (segment.p_type == PT_LOAD) {
      segments_.resize(segment.p_vaddr + segment.p_memsz);
      std::memcpy(&segments_[segment.p_vaddr], &image_[segment.p_offset],
                  segment.p_filesz);
    } else if (segment.p_type == PT_NOTE) {
      const auto note = ReadAt<Elf64_Nhdr>(image_.data(), segment.p_offset);
      const size_t start =
          segment.p_offset + sizeof(note) + (note.n_namesz + 3) / 4 * size_t{4};
      ReadMetadata(image_.substr(start, note.n_descsz));
    }
  }
}

void CodeObject::ReadMetadata(const std::string& packed) {
  const auto metadata = nlohmann::json::from_msgpack(packed);
  const std::string target = metadata["amdhsa.target"];
  architecture_ = std::string(absl::StripPrefix(target, "amdgcn-amd-amdhsa--"));
  const absl::MutexLock lock(&mutex_);
  for (const auto& kernel : metadata["amdhsa.kernels"]) {
    Program& program = programs_[kernel[".name"]];
    program.name = kernel[".name"];
    program.threads = kernel[".max_flat_workgroup_size"];
    for (const auto& argument : kernel[".args"]) {
      const std::string kind = argument[".value_kind"];
      if (absl::StartsWith(kind, "hidden_")) {
        program.hidden_offsets[kind] = argument[".offset"];
      } else {
        program.parameters.push_back(
            {argument[".size"], kind == "global_buffer"});
        program.parameter_offsets.push_back(argument[".offset"]);
      }
    }
  }
}

// LLVM's guide to its AMDGPU back end has the layout.
void CodeObject::ReadDescriptor(Program& program) const {
  const std::byte* const descriptor =
      &segments_[AddressOf(image_, program.name + ".kd")];
  const auto word = [&](size_t offset) {
    return ReadAt<uint32_t>(descriptor, offset);
  };
  program.local_bytes = word(0);
  if (word(4) != 0)
    Misuse(program.name, " needs scratch, which is not supported");
  program.argument_bytes = word(8);
  program.vector_registers = 8 * ((word(48) & 63) + 1);
  // It must round to nearest, keep subnormals, and treat NaNs as IEEE does.
  if ((word(48) >> 12 & 0xFF) != 0xF0 || (word(48) >> 23 & 1) == 0)
    Misuse(program.name, " has a floating-point mode that is not supported");
  // A buffer for scratch, and the addresses of the packet and of the queue.
  const uint32_t before = word(56);
  program.arguments_register =
      4 * (before & 1) + (before & 2) + (before & 4) / 2;
  program.group_register = word(52) >> 1 & 31;
}

const Program* CodeObject::Find(const std::string& name) const {
  const absl::MutexLock lock(&mutex_);
  const auto found = programs_.find(name);
  if (found == programs_.end()) return nullptr;
  Program& program = found->second;
  if (program.instructions.empty()) {
    ReadDescriptor(program);
    program.segments = segments_;
    program.instructions = Decode(image_, name);
  }
  return &program;
}

}  // namespace gammad::drivers::cdna
