#include "runtime/ops/rows/call.h"

#include "jit/error.h"
#include "runtime/arguments.h"
#include "runtime/layout.h"
#include "runtime/overlap.h"

namespace wavecast::runtime::rows {
namespace {

bool is_there(const TensorView& tensor) { return tensor.bits() != 0; }

void expect_shape(const TensorView& tensor, std::span<const int64_t> shape) {
  if (is_there(tensor) && !std::ranges::equal(tensor.shape(), shape)) {
    reject("the {} has shape {}, but for this input it needs {}", tensor.role(),
           tensor.shape_text(), shape_text(shape));
  }
}

void expect_one(const TensorView& tensor) {
  if (is_there(tensor) && tensor.count() != 1) {
    reject("the {} has shape {}, but has to be one number", tensor.role(), tensor.shape_text());
  }
}

void expect_words(const TensorView& tensor) {
  if (is_there(tensor) && !tensor.is_aligned(4)) {
    reject("the {} must be aligned to 4 bytes", tensor.role());
  }
}

}  // namespace

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): strides_of_x_ is set where it is used.
Call::Call(const Signature& ports, const wavecast_launch_args& given)
    : plan(plan_of(ports)), shapes(plan, view_of(given.inputs[0], ports.inputs[0])) {
  const auto view = [&](const Plan::Tensor& tensor) {
    if (tensor.input) return view_of(given.inputs[*tensor.input], ports.inputs[*tensor.input]);
    if (tensor.output) return view_of(given.outputs[*tensor.output], ports.outputs[*tensor.output]);
    return TensorView();
  };
  std::ranges::transform(plan.tensors, tensors.begin(), view);
  global_scale = view(plan.global_scale);
  valid_rows = view(plan.valid_rows);
  if (plan.source.results == Results::of_halves) halve(given.inputs[0], ports);
  check_shapes();
  check_scales();
  check_valid_rows();
  check_memory(given);
}

bool Call::has_results() const {
  return tensors[kOut].count() > 0 || plan.global_scale.output ||
         (plan.tensors[kScale].output && tensors[kScale].count() > 0);
}

void Call::halve(const wavecast_tensor& x, const Signature& ports) {
  strides_of_x_ = tensors[kX].count() == 0 ? Strides{} : tensors[kX].strides();
  wavecast_tensor half = x;
  half.shape = shapes.values.sizes.data();
  half.strides = strides_of_x_.data();
  tensors[kX] = view_of(half, ports.inputs[0]);
  half.offset += static_cast<int64_t>(shapes.width) * strides_of_x_.at(shapes.axis);
  tensors[kY] = view_of(half, ports.inputs[0]);
}

void Call::check_shapes() const {
  for (const Slot slot : {kY, kOut, kYOut, kUnquantized}) {
    expect_shape(tensors.at(slot), shapes.result.span());
  }
  for (const Slot slot : {kWeight, kBias}) {
    const TensorView& tensor = tensors.at(slot);
    if (has(slot) && !broadcasts_to(tensor.shape(), shapes.values.span())) {
      reject("the {} has shape {}, which does not broadcast to the input's {}", tensor.role(),
             tensor.shape_text(), tensors[kX].shape_text());
    }
  }
  if (tensors[kOut].is_packed() && shapes.axis + 1 != shapes.values.rank) {
    reject("a packed output needs the last axis: use to_packed=false");
  }
}

void Call::check_scales() const {
  if (!plan.quantization) return;
  const Quantization& recipe = *plan.quantization;
  const std::span<const int64_t> shape = shapes.scales.span();
  for (const Slot slot : {kScale, kZeroPoint}) {
    const TensorView& tensor = tensors.at(slot);
    if (recipe.scheme == Scheme::tensor) {
      expect_one(tensor);
    } else if (recipe.scheme != Scheme::token ||
               !std::ranges::equal(tensor.shape(), shape.first(shape.size() - 1))) {
      expect_shape(tensor, shape);
    }
  }
  if (recipe.is_tiled() && !tensors[kScale].is_contiguous()) {
    reject("the {} has a tiled layout, so it must be contiguous", tensors[kScale].role());
  }
  if (recipe.scales == Scales::measured) expect_words(tensors[kScale]);
  expect_one(global_scale);
  expect_words(global_scale);
}

void Call::check_valid_rows() const {
  if (!is_there(valid_rows)) return;
  if (shapes.axis + 1 != shapes.values.rank) reject("valid_rows needs rows along the last axis");
  const uint64_t experts = valid_rows.count();
  const uint64_t first = shapes.values.rank > 1 ? shapes.values.sizes[0] : 1;
  if (valid_rows.shape().size() > 1 || (experts == 0 ? first != 0 : first % experts != 0)) {
    reject(
        "the {} has shape {}, but has to be one count, or a list with one for each equal part of "
        "the first axis of {}",
        valid_rows.role(), valid_rows.shape_text(), shape_text(shapes.values.span()));
  }
}

void Call::check_memory(const wavecast_launch_args& given) const {
  struct Use {
    const TensorView* tensor;
    bool is_written;
    bool is_elementwise;  // an element of it is only used for the result at its own place
  };
  std::array<Use, rowwise::kSlots + 3> uses{};
  size_t count = 0;
  const auto add = [&](const TensorView& tensor, bool is_written, bool is_elementwise) {
    if (is_there(tensor) && tensor.count() > 0) {
      uses.at(count++) = {&tensor, is_written, is_elementwise};
    }
  };
  const Results results = plan.source.results;
  for (size_t slot = 0; slot < tensors.size(); ++slot) {
    add(tensors.at(slot), plan.tensors.at(slot).output.has_value(),
        (slot <= kY || slot >= kOut) &&
            (results == Results::each || results == Results::of_halves));
  }
  add(global_scale, plan.global_scale.output.has_value(), false);
  add(valid_rows, false, false);
  const int64_t bytes = std::ssize(workspace_of(given));
  const TensorView workspace(
      {.data = given.workspace, .format = WAVECAST_U8, .ndim = 1, .shape = &bytes}, "workspace");
  add(workspace, true, false);

  for (const Use& written : std::span(uses).first(count)) {
    if (!written.is_written) continue;
    check_writable(*written.tensor);
    for (const Use& other : std::span(uses).first(count)) {
      if (other.is_written && &other >= &written) continue;
      if (!other.is_written && other.is_elementwise && written.is_elementwise) {
        check_no_overlap(*other.tensor, *written.tensor);
      } else {
        check_apart(*other.tensor, *written.tensor);
      }
    }
  }
}

}  // namespace wavecast::runtime::rows
