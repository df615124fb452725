// Loads and stores of any trivially copyable type in global memory, with a hint for the caches.
#ifndef WAVECAST_CACHE_HINTS_H
#define WAVECAST_CACHE_HINTS_H

#include "wavecast/threads.h"

namespace wavecast {

// A T split into the widest integers that its alignment allows.
template <class T>
struct Pieces {
  using Piece = Storage<(alignof(T) < 8 ? alignof(T) : 8) * 8>;
  static constexpr int kCount = sizeof(T) / sizeof(Piece);
  Piece pieces[kCount];
};

template <LoadHint Hint, class T>
WAVECAST_FN T load(const T* address) {
  const auto* from = reinterpret_cast<const typename Pieces<T>::Piece*>(address);
  Pieces<T> split;
  WAVECAST_UNROLL
  for (int i = 0; i < split.kCount; ++i) split.pieces[i] = target::load<Hint>(from + i);
  T value;
  copy_bytes(value, split);
  return value;
}

template <StoreHint Hint, class T>
WAVECAST_FN void store(T* address, Given<T> value) {
  auto* to = reinterpret_cast<typename Pieces<T>::Piece*>(address);
  Pieces<T> split;
  copy_bytes(split, value);
  WAVECAST_UNROLL
  for (int i = 0; i < split.kCount; ++i) target::store<Hint>(to + i, split.pieces[i]);
}

}  // namespace wavecast

#endif
