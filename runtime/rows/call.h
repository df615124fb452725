// The tensors of one launch of a row op, checked against its declarations.
#pragma once

#include "runtime/rows/shapes.h"

namespace wavecast::runtime::rows {

// The constructor throws if a tensor's format, shape or memory is wrong. Not copyable, since the
// views of x's halves point into the object.
class RowCall {
 public:
  RowCall(const Signature& signature, const wavecast_launch_args& given);
  RowCall(const RowCall&) = delete;
  RowCall& operator=(const RowCall&) = delete;
  ~RowCall() = default;

  const Signature& signature;
  const RowPlan& plan;
  const Shapes shapes;

  // The tensors in the order of Interface::operands. With RowResults::from_halves, the first is the
  // first half of x, and the last is the second half.
  [[nodiscard]] std::span<const TensorView> tensors() const {
    return std::span(tensors_).first(plan.shapes.size());
  }
  [[nodiscard]] const codegen::Operand& operand(size_t index) const {
    return signature.interface.operands[index];
  }
  // False if every output is empty.
  [[nodiscard]] bool has_results() const;

 private:
  void split_halves(const wavecast_tensor& x);
  void check_shape(const TensorView& tensor, ShapeRule rule) const;
  void check_scales(const TensorView& tensor) const;
  void check_counts(const TensorView& tensor) const;
  void check_memory(const wavecast_launch_args& given) const;

  std::array<TensorView, kMaxOperands> tensors_;
  Strides strides_of_x_;
};

}  // namespace wavecast::runtime::rows
