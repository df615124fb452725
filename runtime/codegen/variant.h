// The kernels that together serve every shape of one spec.
#pragma once

#include <cstdint>
#include <string_view>

namespace wavecast::codegen {

// What a kernel may assume about where elements lie.
enum class Addressing : uint8_t {
  flat,     // all tensors are one dense, aligned run of the same length
  aligned,  // dense rows of whole, aligned packs, along two axes at most
  ragged,   // dense rows of any length, along two axes at most
  general,  // nothing; a row with reductions is read again for each
  columns,  // a reduction runs down adjacent columns
};

// Which threads of a GPU take an item together. How many they are is a launch argument.
enum class ThreadGroup : uint8_t {
  workgroup,    // whole warps, so that the item's addresses are scalar work
  within_warp,  // a power of two, up to a warp
  either,       // a power of two
};

struct Variant {
  std::string_view name;         // as --variant takes it
  std::string_view shape_class;  // tells apart those of one name
  Addressing addressing;
  ThreadGroup threads = ThreadGroup::either;
  int packs = 1;  // that a GPU's thread holds at once

  // Such a variant takes the short form of its arguments.
  [[nodiscard]] constexpr bool is_dense() const {
    return addressing == Addressing::aligned || addressing == Addressing::ragged;
  }
};

}  // namespace wavecast::codegen
