#include "jit/elf/entry_point.h"

#include "jit/elf/elf_file.h"

namespace wavecast::jit {

std::string entry_symbol(const Program& program, std::string_view binary) {
  if (program.is_an_op()) return program.entry;
  const ElfFile elf(binary);
  const bool is_gpu = elf.header().e_machine == EM_AMDGPU || elf.header().e_machine == EM_CUDA;
  return std::string(is_gpu ? elf.pointee("wavecast_entry") : "wavecast_lane_entry");
}

std::vector<size_t> argument_sizes(std::string_view binary) {
  // The signature is a count, and then each argument's size, in 32-bit words. With no arguments it
  // is all zeros, and so is absent from the file.
  const std::string_view words = ElfFile(binary).variable("wavecast_signature");
  std::vector<size_t> sizes;
  for (size_t at = 4; at < words.size(); at += 4) {
    sizes.push_back(ElfFile::read<uint32_t>(words, at));
  }
  return sizes;
}

}  // namespace wavecast::jit
