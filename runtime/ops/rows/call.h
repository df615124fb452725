// The tensors of one launch of a row op, checked.
#pragma once

#include "runtime/ops/rows/shapes.h"

namespace wavecast::runtime::rows {

// It points into itself.
class Call {
 public:
  Call(const Signature& ports, const wavecast_launch_args& given);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() = default;

  const Plan& plan;
  const Shapes shapes;
  // One that the kernel lacks has 0 bits. Of an x in halves, kX is the first and kY the second.
  std::array<TensorView, rowwise::kSlots> tensors;
  TensorView global_scale;
  TensorView valid_rows;

  [[nodiscard]] bool has(Slot slot) const { return tensors.at(slot).bits() != 0; }
  [[nodiscard]] bool has_results() const;

 private:
  void halve(const wavecast_tensor& x, const Signature& ports);
  void check_shapes() const;
  void check_scales() const;
  void check_valid_rows() const;
  void check_memory(const wavecast_launch_args& given) const;

  Strides strides_of_x_;
};

}  // namespace wavecast::runtime::rows
