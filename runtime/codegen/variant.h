// A variant is one of the kernels that together serve every shape and layout of one spec.
#pragma once

#include <cstdint>
#include <string_view>

namespace wavecast::codegen {

// What a kernel may assume about where elements lie.
enum class Addressing : uint8_t {
  flat,     // every tensor is contiguous, aligned and of the same length
  aligned,  // dense rows of whole, aligned packs, along two axes at most
  ragged,   // dense rows of any length, along two axes at most
  general,  // any layout; a row is read again for each reduction
  columns,  // a reduction runs down adjacent columns
};

// Which GPU threads work on one item together. Their number is a launch argument.
enum class ThreadGroup : uint8_t {
  workgroup,    // a whole workgroup, so the item's addresses are computed on the scalar unit
  within_warp,  // a power of two, up to a warp
  either,       // any power of two: part of a warp, or a whole workgroup
};

struct Variant {
  std::string_view name;         // as --variant takes it
  std::string_view shape_class;  // distinguishes variants that share a name
  Addressing addressing;
  ThreadGroup threads = ThreadGroup::either;
  int packs = 1;  // how many a GPU thread holds at once

  // A dense variant takes its arguments in 32-bit types: see ArgumentLayout.
  [[nodiscard]] constexpr bool is_dense() const {
    return addressing == Addressing::aligned || addressing == Addressing::ragged;
  }
};

}  // namespace wavecast::codegen
