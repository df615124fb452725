// One row of one tensor, and loads and stores of its single elements.
#ifndef WAVECAST_STAGES_ROW_H
#define WAVECAST_STAGES_ROW_H

namespace wavecast::stages {

struct Row {
  u8* data;
  i64 step = 1;            // the stride along the row, in elements
  i64 skip = 0;            // elements from `data` to the first, if that starts inside a byte
  bool is_aligned = true;  // whether `data` is aligned to the element size
};

// The offset of the byte in which element number `offset` starts.
template <int Bits>
WAVECAST_FN i64 byte_offset(i64 offset) {
  return Bits >= 8 ? offset * (Bits / 8) : (offset * Bits) >> 3;
}

// The row that starts `offset` elements into a tensor.
template <int Bits>
WAVECAST_FN Row open_row(u8* data, i64 offset, i64 step, bool is_aligned) {
  const i64 skip = offset & (unit_lanes(Bits) - 1);
  u8* const start = data + byte_offset<Bits>(offset - skip);
  return {start, step, skip,
          is_aligned || reinterpret_cast<u64>(start) % sizeof(Storage<Bits>) == 0};
}

// The address of the pack at column `at`, which is a multiple of 8 and so starts on a byte.
template <int Bits, class Index>
WAVECAST_FN u8* pack_address(Row row, Index at) {
  return row.data + (Bits >= 8 ? at * (Bits / 8) : at / 8 * Bits);
}

// For elements of whole bytes. With a 32-bit Index, the host has checked that byte offsets fit 32
// bits too.
template <int Bits, class Index>
WAVECAST_FN u8* element_address(Row row, Index column) {
  using Step = If<sizeof(Index) == 4, u32, i64>;
  return row.data + static_cast<Step>(column) * (static_cast<Step>(row.step) * (Bits / 8));
}

template <int Bits, class Index>
WAVECAST_FN Word<Bits> load_element(Row row, Index column) {
  if constexpr (Bits < 8) {
    const i64 offset = row.skip + static_cast<i64>(column) * row.step;
    const u8* const address = row.data + byte_offset<Bits>(offset);
    const auto shift = static_cast<u32>(offset * Bits) % 8;
    // The next byte may lie past the tensor, so it is read only if the element reaches into it.
    const u32 next = Bits == 6 ? address[shift + Bits > 8] : 0;
    return ((address[0] | (next << 8)) >> shift) & kLowMask<Bits>;
  } else {
    const u8* const address = element_address<Bits>(row, column);
    if constexpr (!kHasUnalignedAccess) {
      if (row.is_aligned) return read<Storage<Bits>, Bits / 8, Bits / 8>(address);
    }
    return read<Storage<Bits>, Bits / 8, 1>(address);
  }
}

// For elements of whole bytes.
template <int Bits, class Index>
WAVECAST_FN void store_element(Row row, Index column, Word<Bits> code) {
  u8* const address = element_address<Bits>(row, column);
  if constexpr (!kHasUnalignedAccess) {
    if (row.is_aligned) return write<Bits / 8, Bits / 8>(address, static_cast<Storage<Bits>>(code));
  }
  write<Bits / 8, 1>(address, static_cast<Storage<Bits>>(code));
}

}  // namespace wavecast::stages

#endif
