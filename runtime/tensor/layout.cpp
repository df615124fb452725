#include "runtime/tensor/layout.h"

#include <bit>

namespace wavecast::runtime {

Divisor make_divisor(uint64_t value) {
  const auto shift = static_cast<u32>(std::bit_width(value - 1));
  const __uint128_t power = __uint128_t{1} << (63 + shift);
  return {
      .value = value, .multiplier = static_cast<u64>((power + value - 1) / value), .shift = shift};
}

bool broadcasts_to(std::span<const int64_t> from, std::span<const int64_t> to) {
  const auto fits = [](int64_t own, int64_t wanted) { return own == wanted || own == 1; };
  return from.size() <= to.size() && std::ranges::equal(from, to.last(from.size()), fits);
}

Shape broadcast(std::span<const TensorView> tensors) {
  Shape result;
  for (const TensorView& tensor : tensors) {
    result.rank = std::max(result.rank, tensor.shape().size());
  }
  for (size_t back = 1; back <= result.rank; ++back) {
    int64_t& size = result.sizes.at(result.rank - back) = 1;
    const TensorView* source = nullptr;
    for (const TensorView& tensor : tensors) {
      const size_t rank = tensor.shape().size();
      if (back > rank || tensor.shape()[rank - back] == 1) continue;
      if (source != nullptr && tensor.shape()[rank - back] != size) {
        reject(
            "the {} has shape {} and the {} {}, which do not broadcast: counted from the last "
            "axis, sizes must be equal or 1",
            source->role(), source->shape_text(), tensor.role(), tensor.shape_text());
      }
      size = tensor.shape()[rank - back];
      source = &tensor;
    }
  }
  return result;
}

}  // namespace wavecast::runtime
