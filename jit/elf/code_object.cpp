#include "jit/elf/code_object.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "jit/elf/elf_file.h"

namespace wavecast::jit {
namespace {

// See "Code Object V3 and Above Note Records" in LLVM's AMDGPU usage guide.
void read_amd_metadata(const ElfFile& elf, std::string_view entry, CodeObjectInfo& info) {
  constexpr uint32_t kMetadataNote = 32;
  constexpr std::string_view kTriple = "amdgcn-amd-amdhsa--";
  info.version = elf.header().e_ident[EI_ABIVERSION] + 2;
  try {
    const auto metadata = nlohmann::json::from_msgpack(elf.note("AMDGPU", kMetadataNote));
    info.target = metadata.at("amdhsa.target").get<std::string>().substr(kTriple.size());
    for (const auto& kernel : metadata.at("amdhsa.kernels")) {
      if (kernel.at(".name").get<std::string>() != entry) continue;
      info.warp_size = kernel.at(".wavefront_size");
      info.max_threads = kernel.at(".max_flat_workgroup_size");
      info.registers = kernel.at(".vgpr_count");
      info.scalar_registers = kernel.at(".sgpr_count");
      info.scratch_bytes = kernel.at(".private_segment_fixed_size");
      info.shared_bytes = kernel.at(".group_segment_fixed_size");
    }
  } catch (const nlohmann::json::exception& error) {
    fail(WAVECAST_COMPILE_FAILED, "the code object's metadata is unreadable: {}", error.what());
  }
  if (info.warp_size == 0) {
    fail(WAVECAST_COMPILE_FAILED, "the entry is not a kernel: mark it __global__");
  }
}

// A cubin's .nv.info sections are lists of records. Those of format 4 have a payload.
template <class Use>
void for_each_record(std::string_view records, Use use) {
  struct RecordHeader {
    uint8_t format;
    uint8_t attribute;
    uint16_t size;
  };
  constexpr uint8_t kWithPayload = 4;
  for (uint64_t at = 0; at < records.size();) {
    const auto record = ElfFile::read<RecordHeader>(records, at);
    at += sizeof(record);
    if (record.format != kWithPayload) continue;
    use(record.attribute, records.substr(at, record.size));
    at += record.size;
  }
}

void read_cubin_attributes(const ElfFile& elf, std::string_view entry, CodeObjectInfo& info) {
  constexpr uint8_t kFrameSize = 0x11;
  constexpr uint8_t kRegisterCount = 0x2F;
  const uint32_t symbol = elf.function(entry).index;
  // These payloads are a symbol's index and a value.
  for_each_record(elf.section(".nv.info"), [&](uint8_t attribute, std::string_view payload) {
    if (payload.size() != 8 || ElfFile::read<uint32_t>(payload, 0) != symbol) return;
    if (attribute == kFrameSize) info.scratch_bytes = ElfFile::read<int32_t>(payload, 4);
    if (attribute == kRegisterCount) info.registers = ElfFile::read<int32_t>(payload, 4);
  });
  constexpr uint8_t kMaxThreads = 0x05;
  for_each_record(elf.section(fmt::format(".nv.info.{}", entry)),
                  [&](uint8_t attribute, std::string_view payload) {
                    if (attribute == kMaxThreads) {
                      info.max_threads = ElfFile::read<int32_t>(payload, 0);
                    }
                  });
  // The architecture moved up one byte of e_flags with version 8 of the ABI.
  const int shift = elf.header().e_ident[EI_ABIVERSION] >= 8 ? 8 : 0;
  info.target = fmt::format("sm_{}", (elf.header().e_flags >> shift) & 0xFF);
  info.warp_size = 32;
  info.shared_bytes = static_cast<int>(elf.section_size(fmt::format(".nv.shared.{}", entry)));
}

}  // namespace

CodeObjectInfo inspect(std::string_view binary, std::string_view entry) {
  const ElfFile elf(binary);
  CodeObjectInfo info;
  info.code_bytes = elf.function(entry).bytes.size();
  if (elf.header().e_machine == EM_AMDGPU) read_amd_metadata(elf, entry, info);
  if (elf.header().e_machine == EM_CUDA) read_cubin_attributes(elf, entry, info);
  return info;
}

std::optional<int> sass_instructions(std::string_view cubin, std::string_view entry) {
  constexpr uint8_t kExitOffsets = 0x1C;
  constexpr int kInstructionBytes = 16;
  std::optional<int> count;
  for_each_record(ElfFile(cubin).section(fmt::format(".nv.info.{}", entry)),
                  [&](uint8_t attribute, std::string_view payload) {
                    if (attribute != kExitOffsets) return;
                    for (size_t at = 0; at < payload.size(); at += sizeof(int32_t)) {
                      const auto offset = ElfFile::read<int32_t>(payload, at);
                      count = std::max(count.value_or(0), offset / kInstructionBytes + 1);
                    }
                  });
  return count;
}

int occupancy(const CodeObjectInfo& info, const Target& target) {
  const Chip& chip = *target.chip;
  // A wave64 on a wave32 chip takes two physical registers for each VGPR.
  const int used = std::max(info.registers, 1) * target.warp_size / chip.warp_size;
  const int granules = (used + chip.register_granule - 1) / chip.register_granule;
  return std::min(chip.max_waves, chip.registers / (granules * chip.register_granule));
}

}  // namespace wavecast::jit
