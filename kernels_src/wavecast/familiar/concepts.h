// The parts of <concepts> that device code uses. They need the option -std=c++20.
#ifndef WAVECAST_FAMILIAR_CONCEPTS_H
#define WAVECAST_FAMILIAR_CONCEPTS_H

#include "wavecast/familiar/type_traits.h"

#if __cplusplus >= 202002L
namespace wavecast::standard {

template <class First, class Second>
concept same_as = is_same_v<First, Second> && is_same_v<Second, First>;
template <class From, class To>
concept convertible_to = is_convertible_v<From, To>;
template <class Type>
concept floating_point = is_floating_point_v<Type>;
template <class Type>
concept integral = is_integral_v<Type>;
template <class Type>
concept signed_integral = integral<Type> && is_signed_v<Type>;
template <class Type>
concept unsigned_integral = integral<Type> && !is_signed_v<Type>;

}  // namespace wavecast::standard
#endif

#endif
