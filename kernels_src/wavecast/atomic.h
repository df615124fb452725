// Atomic updates of numbers and pairs, in global or shared memory. Each returns the old value, and
// has relaxed ordering and device scope. An update of a narrow value leaves the adjacent bytes
// alone.
#ifndef WAVECAST_ATOMIC_H
#define WAVECAST_ATOMIC_H

#include "wavecast/arithmetic.h"
#include "wavecast/threads.h"

namespace wavecast {

// Stores update(old), with a compare-and-swap loop on the aligned word that holds the value.
template <class T, class Update>
WAVECAST_FN T atomic_update(T* address, Update update) {
  constexpr int kBits = sizeof(T) * 8;
  static_assert(kBits <= 64 && alignof(T) == sizeof(T), "an atomic is one aligned word at most");
#ifdef WAVECAST_FINDS_RACES
  using W = Storage<kBits>;  // so that the adjacent bytes are not reported as accessed
#else
  using W = Word<kBits>;
#endif
  const u32 skipped = sizeof(T) < sizeof(W) ? reinterpret_cast<u64>(address) % 4 : 0;
  W* const word = reinterpret_cast<W*>(reinterpret_cast<u8*>(address) - skipped);
  W seen = target::peek(word);
  target::give_way();
  while (true) {
    const auto old = static_cast<Storage<kBits>>(seen >> (skipped * 8));
    const W change = old ^ bit_cast<Storage<kBits>>(static_cast<T>(update(bit_cast<T>(old))));
    const W found = target::compare_and_swap<W>(word, seen, seen ^ (change << (skipped * 8)));
    if (found == seen) return bit_cast<T>(old);
    seen = found;
  }
}

template <class T>
WAVECAST_FN T atomic_add(T* address, Given<T> value) {
  if constexpr (kIsSame<T, float>) {
    return target::fetch_add(address, value);
  } else if constexpr (!TraitsOf<T>::kIsFloat && TraitsOf<T>::kBits >= 32 &&
                       Lanes<T>::kCount == 1) {
    using W = Word<TraitsOf<T>::kBits>;
    return static_cast<T>(target::fetch_add(reinterpret_cast<W*>(address), static_cast<W>(value)));
  } else {
    return atomic_update(address, [&](T old) WAVECAST_INLINE { return add(old, value); });
  }
}

template <class T>
WAVECAST_FN T atomic_sub(T* address, Given<T> value) {
  if constexpr (TraitsOf<T>::kBits >= 32) {
    return atomic_add(address, neg(value));
  } else {
    return atomic_update(address, [&](T old) WAVECAST_INLINE { return sub(old, value); });
  }
}

// atomic_min and atomic_max ignore NaN, as min() and max() do.
template <class T>
WAVECAST_FN T atomic_min(T* address, Given<T> value) {
  return atomic_update(address, [&](T old) WAVECAST_INLINE { return wavecast::min(old, value); });
}

template <class T>
WAVECAST_FN T atomic_max(T* address, Given<T> value) {
  return atomic_update(address, [&](T old) WAVECAST_INLINE { return wavecast::max(old, value); });
}

template <class T>
WAVECAST_FN T atomic_exchange(T* address, Given<T> value) {
  return atomic_update(address, [&](T /*old*/) WAVECAST_INLINE { return value; });
}

// The comparison is of bits, so a NaN can match and -0 is not +0.
template <class T>
WAVECAST_FN T atomic_cas(T* address, Given<T> expected, Given<T> desired) {
  using Bits = Storage<sizeof(T) * 8>;
  return atomic_update(address, [&](T old) WAVECAST_INLINE {
    return bit_cast<Bits>(old) == bit_cast<Bits>(expected) ? desired : old;
  });
}

}  // namespace wavecast

#endif
