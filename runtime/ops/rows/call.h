// The tensors of one launch of a row op, checked against its declarations.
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

  const Signature& ports;
  const Plan& plan;
  const Shapes shapes;

  // In the order of Interface::operands. Of an x in halves, the first is the first half, and the
  // last the second.
  [[nodiscard]] std::span<const TensorView> tensors() const {
    return std::span(tensors_).first(plan.shapes.size());
  }
  [[nodiscard]] const codegen::Operand& operand(size_t index) const {
    return ports.interface.operands[index];
  }
  [[nodiscard]] bool has_results() const;

 private:
  void halve(const wavecast_tensor& x);
  void check_shape(const TensorView& tensor, ShapeRule rule) const;
  void check_scales(const TensorView& tensor) const;
  void check_counts(const TensorView& tensor) const;
  void check_memory(const wavecast_launch_args& given) const;

  std::array<TensorView, kMostOperands> tensors_;
  Strides strides_of_x_;
};

}  // namespace wavecast::runtime::rows
