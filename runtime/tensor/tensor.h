#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "runtime/tensor/formats.h"

namespace wavecast::runtime {

// The most elements that a tensor may have or span, so that an offset in bits cannot overflow.
constexpr uint64_t kMaxReach = uint64_t{1} << 54;

constexpr int kMaxRank = 64;
using Strides = std::array<int64_t, kMaxRank>;

// Only the first `rank` sizes are initialised or copied, to keep launches cheap.
struct Shape {
  size_t rank = 0;
  std::array<int64_t, kMaxRank> sizes;

  // NOLINTNEXTLINE(modernize-use-equals-default): a defaulted one would let Shape{} zero `sizes`.
  Shape() {}
  Shape(std::initializer_list<int64_t> given) : rank(given.size()) {
    std::ranges::copy(given, sizes.begin());
  }
  Shape(const Shape& other) { *this = other; }
  Shape& operator=(const Shape& other) {
    if (this == &other) return *this;
    rank = other.rank;
    for (size_t i = 0; i < rank; ++i) sizes[i] = other.sizes[i];
    return *this;
  }
  ~Shape() = default;

  [[nodiscard]] std::span<const int64_t> span() const { return {sizes.data(), rank}; }
};

std::string shape_text(std::span<const int64_t> shape);

// A checked view of a caller's wavecast_tensor, whose shape and strides must outlive the view.
// Every element's offset from data(), in bits, fits in 61 bits.
class TensorView {
 public:
  // A placeholder, so that views can be held in arrays.
  TensorView() = default;
  // `role` names the tensor in errors.
  TensorView(const wavecast_tensor& tensor, std::string_view role);

  [[nodiscard]] std::string_view role() const { return role_; }
  [[nodiscard]] Dtype dtype() const { return dtype_; }
  [[nodiscard]] int bits() const { return bits_; }
  [[nodiscard]] bool is_packed() const { return bits_ < 8; }
  [[nodiscard]] std::span<const int64_t> shape() const { return shape_; }
  [[nodiscard]] uint64_t count() const { return count_; }
  [[nodiscard]] bool is_contiguous() const { return contiguous_; }
  // True if, seen as `rows` rows of `width` packed elements, one byte may hold the end of a row and
  // the start of the next.
  [[nodiscard]] bool rows_share_bytes(uint64_t rows, uint64_t width) const {
    return contiguous_ && rows > 1 && width * bits() % 8 != 0;
  }
  [[nodiscard]] Strides strides() const { return strides_at_rank(shape_.size()); }
  // The strides after broadcasting to `rank` axes, which adds axes of stride 0 in front.
  [[nodiscard]] Strides strides_at_rank(size_t rank) const {
    Strides strides{};
    copy_strides(std::span(strides).first(rank));
    return strides;
  }
  // Like strides_at_rank(to.size()), but writes into `to`.
  void copy_strides(std::span<int64_t> to) const;

  // The first element lies skip() elements after data(). skip() is 0 unless a packed tensor starts
  // inside a byte.
  [[nodiscard]] u8* data() const { return data_; }
  [[nodiscard]] int skip() const { return skip_; }

  [[nodiscard]] bool is_aligned(int bytes) const {
    return skip_ == 0 && (reinterpret_cast<uintptr_t>(data_) & (bytes - 1)) == 0;
  }

  [[nodiscard]] std::string shape_text() const { return runtime::shape_text(shape_); }

 private:
  void count_elements();
  void check_strides();

  std::string_view role_;
  Dtype dtype_{};
  int bits_ = 0;
  std::span<const int64_t> shape_;
  const int64_t* strides_ = nullptr;
  uint64_t count_ = 1;
  bool contiguous_ = true;
  u8* data_ = nullptr;
  int skip_ = 0;
};

}  // namespace wavecast::runtime
