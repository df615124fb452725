// The parts of <utility> and <algorithm> that device code uses.
#ifndef WAVECAST_FAMILIAR_UTILITY_H
#define WAVECAST_FAMILIAR_UTILITY_H

#include "wavecast/familiar/type_traits.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-return-const-ref-from-parameter)
namespace wavecast::standard {

template <class Type>
WAVECAST_FN constexpr remove_reference_t<Type>&& move(Type&& value) {
  return static_cast<remove_reference_t<Type>&&>(value);
}

template <class Type>
WAVECAST_FN constexpr Type&& forward(remove_reference_t<Type>& value) {
  return static_cast<Type&&>(value);
}

template <class Type>
WAVECAST_FN constexpr void swap(Type& first, Type& second) noexcept {
  Type held = standard::move(first);
  first = standard::move(second);
  second = standard::move(held);
}

template <class Integer, Integer... Values>
struct integer_sequence {
  static WAVECAST_FN constexpr unsigned long size() { return sizeof...(Values); }
};

template <class Integer, unsigned long Count, Integer... Later>
struct CountUp : CountUp<Integer, Count - 1, Count - 1, Later...> {};
template <class Integer, Integer... Values>
struct CountUp<Integer, 0, Values...> {
  using Type = integer_sequence<Integer, Values...>;
};

template <class Integer, Integer Count>
using make_integer_sequence = typename CountUp<Integer, Count>::Type;
template <unsigned long... Values>
using index_sequence = integer_sequence<unsigned long, Values...>;
template <unsigned long Count>
using make_index_sequence = make_integer_sequence<unsigned long, Count>;

// Unlike CUDA's min and max, these give their first argument if either is a NaN.
template <class Type>
WAVECAST_FN constexpr const Type& min(const Type& first, const Type& second) {
  return second < first ? second : first;
}

template <class Type>
WAVECAST_FN constexpr const Type& max(const Type& first, const Type& second) {
  return first < second ? second : first;
}

template <class Type>
WAVECAST_FN constexpr const Type& clamp(const Type& value, const Type& low, const Type& high) {
  return standard::min(standard::max(value, low), high);
}

}  // namespace wavecast::standard
// NOLINTEND(readability-identifier-naming, bugprone-return-const-ref-from-parameter)

#endif
