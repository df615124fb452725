// One row of one tensor.
#ifndef WAVECAST_ROWS_LINE_H
#define WAVECAST_ROWS_LINE_H

#if WAVECAST_WARP_SIZE == 0
#include "wavecast/rows/cpu_tile.h"
#else
#include "wavecast/rows/gpu_tile.h"
#endif

namespace wavecast::rowwise {

template <class Update>
WAVECAST_FN void update_atomically(u32* word, Update update) {
  for (u32 seen = target::peek(word); update(seen) != seen;) {
    const u32 found = target::compare_and_swap(word, seen, update(seen));
    if (found == seen) return;
    seen = found;
  }
}

// Stores the bits that `mask` has. Other threads may be storing the rest of the first and last
// byte.
WAVECAST_FN void store_bits(u8* byte, u64 bits, u64 mask) {
  WAVECAST_ROLLED
  for (; mask != 0; mask >>= 8, bits >>= 8, ++byte) {
    if (mask % 256 == 255) {
      *byte = static_cast<u8>(bits);
      continue;
    }
    const u32 skipped = reinterpret_cast<u64>(byte) % 4;
    const u32 own = static_cast<u32>(mask % 256) << (skipped * 8);
    const u32 wanted = (static_cast<u32>(bits) << (skipped * 8)) & own;
    update_atomically(reinterpret_cast<u32*>(byte - skipped),
                      [&](u32 old) WAVECAST_INLINE { return (old & ~own) | wanted; });
  }
}

// Its elements are of format D, and take `Bits` bits.
template <Dtype D, int Bits, Path P, Form F>
class Line {
 public:
  using Raw = Pack<Bits, kLanes>;
  using Codes = Pack<Traits<D>::kBits, kLanes>;

  // `tensor_end` is the column at which the tensor ends, in its last row, and otherwise 0.
  WAVECAST_FN Line(const TensorArg& tensor, i64 offset, u64 tensor_end)
      : stride_(tensor.stride), shares_bytes_(tensor.shares_bytes != 0), tensor_end_(tensor_end) {
    if constexpr (Bits < 8) offset += tensor.skip;
    skip_ = static_cast<int>(offset & (unit_lanes(Bits) - 1));
    data_ = in_global_memory(tensor.data) + byte_offset<Bits>(offset - skip_);
  }

  // The line that starts that many elements on, which fill whole bytes.
  [[nodiscard]] WAVECAST_FN Line moved(i64 offset) const {
    Line line = *this;
    line.data_ += byte_offset<Bits>(offset);
    return line;
  }

  [[nodiscard]] WAVECAST_FN Raw fetch(u64 column, int lanes) const {
    const u8* const address = data_ + column / 8 * Bits;
    if constexpr (F == Form::aligned) {
      return Raw::load(address);
    } else {
      if (is_dense() && lanes == kLanes && takes_pack(address)) return load_whole<Bits>(address);
      if (is_plain()) return load_first<Bits, kPlain>(address, lanes);
      return gather<Bits, kLanes, Alignment::byte>(
          data_, lanes, [&](int i) WAVECAST_INLINE { return offset_of(column + i); });
    }
  }

  static WAVECAST_FN Floats widen(const Raw& raw) {
    return to_f32<D, P>(repack<Traits<D>::kBits>(raw));
  }

  template <bool Writes>
  WAVECAST_FN Floats operator()(Place<Writes> at) const {
    return widen(fetch(at.column, at.lanes));
  }

  template <bool Writes>
  WAVECAST_FN void put(Place<Writes> at, const Codes& codes) const {
    static_assert(Writes);
    const Raw raw = repack<Bits>(codes);
    u8* const address = data_ + at.column / 8 * Bits;
    if constexpr (F == Form::aligned) {
      raw.store(address);
    } else if (is_dense() && at.lanes == kLanes && takes_pack(address)) {
      store_whole(raw, address);
    } else if (is_plain() && (Bits >= 8 || F != Form::general || !shares_bytes_)) {
      store_first<kPlain>(raw, address, at.lanes);
    } else if constexpr (Bits >= 8) {
      scatter<Alignment::byte>(raw, data_, offset_of(at.column), stride_, at.lanes);
    } else {
      put_bits(raw, address, at.lanes, at.column + at.lanes == tensor_end_);
    }
  }

  // Single elements. One that is stored has whole bytes.
  [[nodiscard]] WAVECAST_FN float get(u64 column) const {
    const auto code = load_element<Bits, kAny>(data_, offset_of(column));
    return as_float(convert_code<D, Dtype::f32, Round::nearest_even, false, P>(
        code & kLowMask<Traits<D>::kBits>));
  }

  WAVECAST_FN void set(u64 column, Code<D> code) const {
    store_element<Bits, kAny>(data_, offset_of(column), code);
  }

  [[nodiscard]] WAVECAST_FN u32* word_at(u64 column) const {
    static_assert(Bits == 32);
    return reinterpret_cast<u32*>(data_) + offset_of(column);
  }

 private:
  static constexpr Alignment kPlain = kMovesUnalignedPacks ? Alignment::byte : Alignment::element;
  static constexpr Alignment kAny = F == Form::general ? Alignment::byte : kPlain;

  [[nodiscard]] WAVECAST_FN i64 offset_of(u64 column) const {
    return skip_ + static_cast<i64>(column) * stride_;
  }

  [[nodiscard]] WAVECAST_FN bool is_dense() const {
    return F != Form::general || (stride_ == 1 && skip_ == 0);
  }

  [[nodiscard]] WAVECAST_FN bool is_plain() const {
    return F != Form::general ||
           (is_dense() &&
            (kMovesUnalignedPacks || reinterpret_cast<u64>(data_) % sizeof(Storage<Bits>) == 0));
  }

  static WAVECAST_FN bool takes_pack(const u8* address) {
    constexpr int kAlignment = pack_alignment(Raw::kBytes);
    return kMovesUnalignedPacks || reinterpret_cast<u64>(address) % kAlignment == 0;
  }

  // What the tensor leaves of its last byte becomes zero.
  WAVECAST_FN void put_bits(const Raw& raw, u8* address, int lanes, bool is_last) const {
    const u32 shift = skip_ * Bits % 8;
    for_first_lanes<kLanes / 8>((lanes + 7) / 8, [&](int eighth) WAVECAST_INLINE {
      u64 bits = 0;
      WAVECAST_UNROLL
      for (int i = 0; i < 8; ++i) bits |= u64{raw.get(eighth * 8 + i)} << (i * Bits);
      const u32 end = shift + lesser(lanes - eighth * 8, 8) * Bits;
      const u32 padded = is_last && lanes - eighth * 8 <= 8 ? (end + 7) / 8 * 8 : end;
      store_bits(address + skip_ * Bits / 8 + eighth * Bits, (bits << shift) & ((1ULL << end) - 1),
                 (1ULL << padded) - (1ULL << shift));
    });
  }

  u8* data_;
  int skip_;
  i64 stride_;
  bool shares_bytes_;
  u64 tensor_end_;
};

}  // namespace wavecast::rowwise

#endif
