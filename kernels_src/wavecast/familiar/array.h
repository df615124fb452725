// The parts of <array> that device code uses.
#ifndef WAVECAST_FAMILIAR_ARRAY_H
#define WAVECAST_FAMILIAR_ARRAY_H

#include "wavecast/familiar/type_traits.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace wavecast::standard {

template <class Type, unsigned long Size>
struct array {
  using value_type = Type;
  Type elements[Size];

  WAVECAST_FN constexpr Type& operator[](unsigned long at) { return elements[at]; }
  WAVECAST_FN constexpr const Type& operator[](unsigned long at) const { return elements[at]; }
  WAVECAST_FN constexpr Type* data() { return elements; }
  WAVECAST_FN constexpr Type* begin() { return elements; }
  WAVECAST_FN constexpr Type* end() { return elements + Size; }
  [[nodiscard]] WAVECAST_FN constexpr const Type* data() const { return elements; }
  [[nodiscard]] WAVECAST_FN constexpr const Type* begin() const { return elements; }
  [[nodiscard]] WAVECAST_FN constexpr const Type* end() const { return elements + Size; }
  [[nodiscard]] WAVECAST_FN constexpr unsigned long size() const { return Size; }
  WAVECAST_FN constexpr void fill(const Type& value) {
    for (Type& element : elements) element = value;
  }
};

}  // namespace wavecast::standard
// NOLINTEND(readability-identifier-naming)

#endif
