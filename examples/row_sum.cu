// One warp sums each row, in f32, and rounds once. The code works for warps of 32 and of 64.
#include "wavecast/reduce.h"

template <class T>
WAVECAST_GLOBAL void row_sum(const T* matrix, T* sums, int columns) {
  const wavecast::u64 row = wavecast::block_index().x;
  float sum = 0;
  for (int column = wavecast::lane_id(); column < columns; column += wavecast::kWarpSize) {
    sum += matrix[row * columns + column];
  }
  sum = wavecast::warp_sum(sum);
  if (wavecast::lane_id() == 0) sums[row] = wavecast::convert<T>(sum);
}
