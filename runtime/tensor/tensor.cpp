#include "runtime/tensor/tensor.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "wavecast/launch.h"

namespace wavecast::runtime {
namespace {

uint64_t magnitude(int64_t value) { return value < 0 ? 0 - static_cast<uint64_t>(value) : value; }

Dtype checked_dtype(const wavecast_tensor& tensor, std::string_view role) {
  const std::optional<Dtype> dtype = from_c(tensor.format);
  if (!dtype) reject("the {} has format {}, which is no wavecast_format", role, tensor.format);
  return *dtype;
}

}  // namespace

TensorView::TensorView(const wavecast_tensor& tensor, std::string_view role)
    : role_(role),
      dtype_(checked_dtype(tensor, role)),
      bits_(width_of(dtype_, (tensor.flags & WAVECAST_TENSOR_UNPACKED) == 0)),
      strides_(tensor.strides) {
  if ((tensor.flags & ~uint64_t{WAVECAST_TENSOR_UNPACKED}) != 0) {
    reject("the {} has unknown flags {:#x}", role, tensor.flags);
  }
  if (tensor.ndim < 0 || tensor.ndim > kMaxRank) {
    reject("the {} has {} axes, but the range is 0 to {}", role, tensor.ndim, kMaxRank);
  }
  if (tensor.ndim > 0 && tensor.shape == nullptr) {
    reject("the {} has {} axes but a null shape", role, tensor.ndim);
  }
  shape_ = {tensor.shape, static_cast<size_t>(tensor.ndim)};
  count_elements();
  if (count_ == 0) return;
  if (tensor.data == nullptr) {
    reject("the {} has {} elements but a null data pointer", role, count_);
  }
  if (magnitude(tensor.offset) > kMaxReach) {
    reject("the {}'s offset {} is beyond any memory", role, tensor.offset);
  }
  if (strides_ != nullptr) check_strides();
  skip_ = static_cast<int>(tensor.offset & (unit_lanes(bits_) - 1));
  data_ = static_cast<u8*>(tensor.data) + (tensor.offset - skip_) * bits_ / 8;
}

void TensorView::count_elements() {
  bool too_large = false;
  bool empty = false;
  uint64_t count = 1;
  for (const int64_t size : shape_) {
    if (size < 0) reject("the {}'s shape {} has a negative size", role_, shape_text());
    too_large |= __builtin_mul_overflow(count, static_cast<uint64_t>(size), &count);
    empty |= size == 0;
  }
  count_ = count;
  if ((too_large || count > kMaxReach) && !empty) {
    reject("the {}'s shape {} is larger than any memory", role_, shape_text());
  }
}

void TensorView::check_strides() {
  uint64_t reach = 0;
  int64_t dense_stride = 1;
  for (size_t axis = shape_.size(); axis-- > 0;) {
    if (shape_[axis] == 1) continue;
    uint64_t extent = 0;
    if (__builtin_mul_overflow(magnitude(strides_[axis]), shape_[axis] - 1, &extent) ||
        extent > kMaxReach - reach) {
      reject("the {}'s stride {} on axis {} reaches beyond any memory", role_, strides_[axis],
             axis);
    }
    reach += extent;
    contiguous_ &= strides_[axis] == dense_stride;
    dense_stride *= shape_[axis];
  }
}

// Callers leave arbitrary values in the stride of an axis of size 1, so it is reported as 0.
void TensorView::copy_strides(std::span<int64_t> to) const {
  int64_t dense_stride = 1;
  for (size_t back = 1; back <= to.size(); ++back) {
    const size_t axis = shape_.size() - back;
    const int64_t size = back <= shape_.size() ? shape_[axis] : 1;
    to[to.size() - back] = size == 1 ? 0 : contiguous_ ? dense_stride : strides_[axis];
    dense_stride *= size;
  }
}

std::string shape_text(std::span<const int64_t> shape) {
  return fmt::format("({})", fmt::join(shape, ", "));
}

}  // namespace wavecast::runtime
