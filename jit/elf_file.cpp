#include "jit/elf_file.h"

#include "jit/error.h"

namespace wavecast::jit {
namespace {

[[noreturn]] void malformed() { fail(WAVECAST_IO_ERROR, "not a whole 64-bit ELF file"); }

uint64_t pad4(uint64_t size) { return (size + 3) / 4 * 4; }

}  // namespace

ElfFile::ElfFile(std::string_view bytes) : bytes_(bytes), header_(read<Elf64_Ehdr>(bytes, 0)) {
  if (!bytes.starts_with(ELFMAG) || header_.e_ident[EI_CLASS] != ELFCLASS64) malformed();
  for (uint64_t i = 0; i < header_.e_shnum; ++i) {
    sections_.push_back(read<Elf64_Shdr>(bytes, header_.e_shoff + i * sizeof(Elf64_Shdr)));
  }
}

std::string_view ElfFile::slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) malformed();
  return bytes.substr(offset, size);
}

const Elf64_Shdr& ElfFile::section_at(uint64_t index) const {
  if (index >= sections_.size()) malformed();
  return sections_[index];
}

std::string_view ElfFile::contents(const Elf64_Shdr& section) const {
  return section.sh_type == SHT_NOBITS ? "" : slice(bytes_, section.sh_offset, section.sh_size);
}

std::string_view ElfFile::string_at(uint64_t table, uint64_t offset) const {
  const std::string_view strings = contents(section_at(table));
  return slice(strings, offset, strings.find('\0', offset) - offset);
}

const Elf64_Shdr* ElfFile::find_section(std::string_view name) const {
  for (const Elf64_Shdr& section : sections_) {
    if (string_at(header_.e_shstrndx, section.sh_name) == name) return &section;
  }
  return nullptr;
}

std::string_view ElfFile::section(std::string_view name) const {
  const Elf64_Shdr* section = find_section(name);
  return section == nullptr ? "" : contents(*section);
}

uint64_t ElfFile::section_size(std::string_view name) const {
  const Elf64_Shdr* section = find_section(name);
  return section == nullptr ? 0 : section->sh_size;
}

std::string_view ElfFile::note(std::string_view owner, uint32_t type) const {
  for (const Elf64_Shdr& section : sections_) {
    if (section.sh_type != SHT_NOTE) continue;
    const std::string_view notes = contents(section);
    for (uint64_t at = 0; at < notes.size();) {
      const auto note = read<Elf64_Nhdr>(notes, at);
      const std::string_view name = slice(notes, at + sizeof(note), note.n_namesz);
      at += sizeof(note) + pad4(note.n_namesz);
      if (note.n_type == type && name.substr(0, name.find('\0')) == owner) {
        return slice(notes, at, note.n_descsz);
      }
      at += pad4(note.n_descsz);
    }
  }
  return {};
}

std::vector<std::string_view> ElfFile::dynamic_strings(int64_t tag) const {
  std::vector<std::string_view> strings;
  const Elf64_Shdr* dynamic = find_section(".dynamic");
  for (uint64_t at = 0; dynamic != nullptr && at < dynamic->sh_size; at += sizeof(Elf64_Dyn)) {
    const auto entry = read<Elf64_Dyn>(contents(*dynamic), at);
    if (entry.d_tag == tag) strings.push_back(string_at(dynamic->sh_link, entry.d_un.d_val));
  }
  return strings;
}

ElfFile::Symbol ElfFile::function(std::string_view name) const {
  for (const Elf64_Shdr& table : sections_) {
    if (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) continue;
    for (uint32_t i = 0; i < table.sh_size / sizeof(Elf64_Sym); ++i) {
      const auto symbol = read<Elf64_Sym>(contents(table), i * sizeof(Elf64_Sym));
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
          string_at(table.sh_link, symbol.st_name) == name) {
        const Elf64_Shdr& code = section_at(symbol.st_shndx);
        return {.index = i,
                .bytes = slice(contents(code), symbol.st_value - code.sh_addr, symbol.st_size)};
      }
    }
  }
  fail(WAVECAST_COMPILE_FAILED, "the code object has no function '{}'", name);
}

}  // namespace wavecast::jit
