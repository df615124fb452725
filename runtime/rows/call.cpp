#include "runtime/rows/call.h"

#include "base/error.h"
#include "runtime/spec/arguments.h"
#include "runtime/tensor/layout.h"
#include "runtime/tensor/overlap.h"

namespace wavecast::runtime::rows {
namespace {

void expect_shape(const TensorView& tensor, std::span<const int64_t> shape) {
  if (!std::ranges::equal(tensor.shape(), shape)) {
    reject("the {} has shape {}, but for this input it needs {}", tensor.role(),
           tensor.shape_text(), shape_text(shape));
  }
}

void expect_one(const TensorView& tensor) {
  if (tensor.count() != 1) {
    reject("the {} has shape {}, but has to be one number", tensor.role(), tensor.shape_text());
  }
}

void expect_word_aligned(const TensorView& tensor) {
  if (!tensor.is_aligned(4)) reject("the {} must be aligned to 4 bytes", tensor.role());
}

}  // namespace

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): strides_of_x_ is set where it is used.
RowCall::RowCall(const Signature& signature, const wavecast_launch_args& given)
    : signature(signature),
      plan(plan_of(signature)),
      shapes(plan, view_of(given.inputs[0], signature.inputs[0])) {
  size_t count = 0;
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    tensors_.at(count++) = view_of(given.inputs[i], signature.inputs[i]);
  }
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    tensors_.at(count++) = view_of(given.outputs[i], signature.outputs[i]);
  }
  if (plan.rows.results == RowResults::from_halves) split_halves(given.inputs[0]);
  for (size_t i = 0; i < count; ++i) check_shape(tensors_.at(i), plan.shapes[i]);
  if (tensors_.at(signature.inputs.size()).is_packed() && shapes.axis + 1 != shapes.values.rank) {
    reject("a packed output needs the last axis: use to_packed=false");
  }
  check_memory(given);
}

bool RowCall::has_results() const {
  return std::ranges::any_of(tensors().subspan(signature.inputs.size(), signature.outputs.size()),
                             [](const TensorView& tensor) { return tensor.count() > 0; });
}

// Replaces x with a view of the first half of each row, and adds the second halves as the last
// operand.
void RowCall::split_halves(const wavecast_tensor& x) {
  strides_of_x_ = tensors_[0].count() == 0 ? Strides{} : tensors_[0].strides();
  wavecast_tensor half = x;
  half.shape = shapes.values.sizes.data();
  half.strides = strides_of_x_.data();
  tensors_[0] = view_of(half, signature.inputs[0]);
  half.offset += static_cast<int64_t>(shapes.width) * strides_of_x_.at(shapes.axis);
  tensors_.at(plan.shapes.size() - 1) = view_of(half, signature.inputs[0]);
}

void RowCall::check_shape(const TensorView& tensor, ShapeRule rule) const {
  switch (rule) {
    case ShapeRule::x:
      break;
    case ShapeRule::result:
      expect_shape(tensor, shapes.result.span());
      break;
    case ShapeRule::broadcast:
      if (!broadcasts_to(tensor.shape(), shapes.values.span())) {
        reject("the {} has shape {}, which does not broadcast to the input's {}", tensor.role(),
               tensor.shape_text(), tensors_[0].shape_text());
      }
      break;
    case ShapeRule::scales:
      check_scales(tensor);
      break;
    case ShapeRule::one:
      expect_one(tensor);
      expect_word_aligned(tensor);
      break;
    case ShapeRule::counts:
      check_counts(tensor);
      break;
  }
}

void RowCall::check_scales(const TensorView& tensor) const {
  if (!plan.quantization) return;
  const Quantization& quantization = *plan.quantization;
  const std::span<const int64_t> shape = shapes.scales.span();
  const Granularity granularity = quantization.rules().granularity;
  if (granularity == Granularity::tensor) {
    expect_one(tensor);
  } else if (granularity != Granularity::row ||
             !std::ranges::equal(tensor.shape(), shape.first(shape.size() - 1))) {
    expect_shape(tensor, shape);
  }
  if (quantization.is_tiled() && !tensor.is_contiguous()) {
    reject("the {} has a tiled layout, so it must be contiguous", tensor.role());
  }
  if (quantization.scales == ScaleSource::earlier_launch) expect_word_aligned(tensor);
}

void RowCall::check_counts(const TensorView& tensor) const {
  if (shapes.axis + 1 != shapes.values.rank) reject("valid_rows needs rows along the last axis");
  const uint64_t experts = tensor.count();
  const uint64_t first = shapes.values.rank > 1 ? shapes.values.sizes[0] : 1;
  if (tensor.shape().size() > 1 || (experts == 0 ? first != 0 : first % experts != 0)) {
    reject(
        "the {} has shape {}, but has to be one count, or a list with one for each equal part of "
        "the first axis of {}",
        tensor.role(), tensor.shape_text(), shape_text(shapes.values.span()));
  }
}

void RowCall::check_memory(const wavecast_launch_args& given) const {
  struct MemoryUse {
    const TensorView* tensor;
    bool is_written;
    bool is_elementwise;  // element i is involved only in result i, so in-place use is safe
  };
  std::array<MemoryUse, kMaxOperands + 1> uses{};
  size_t count = 0;
  const auto add = [&](const TensorView& tensor, bool is_written, bool is_elementwise) {
    if (tensor.count() > 0) uses.at(count++) = {&tensor, is_written, is_elementwise};
  };
  const bool has_result_per_value =
      plan.rows.results == RowResults::each || plan.rows.results == RowResults::from_halves;
  for (size_t i = 0; i < tensors().size(); ++i) {
    const ShapeRule rule = plan.shapes[i];
    add(tensors()[i], operand(i).is_output,
        has_result_per_value && (rule == ShapeRule::x || rule == ShapeRule::result));
  }
  const int64_t bytes = std::ssize(workspace_of(given));
  const TensorView workspace(
      {.data = given.workspace, .format = WAVECAST_U8, .ndim = 1, .shape = &bytes}, "workspace");
  add(workspace, true, false);

  for (const MemoryUse& written : std::span(uses).first(count)) {
    if (!written.is_written) continue;
    check_writable(*written.tensor);
    for (const MemoryUse& other : std::span(uses).first(count)) {
      if (other.is_written && &other >= &written) continue;
      if (!other.is_written && other.is_elementwise && written.is_elementwise) {
        check_disjoint_or_in_place(*other.tensor, *written.tensor);
      } else {
        check_disjoint(*other.tensor, *written.tensor);
      }
    }
  }
}

}  // namespace wavecast::runtime::rows
