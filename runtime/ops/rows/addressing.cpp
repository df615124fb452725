#include "runtime/ops/rows/addressing.h"

#include "jit/error.h"
#include "runtime/layout.h"

namespace wavecast::runtime::rows {
namespace {

using rowwise::Args;
using rowwise::Form;
using rowwise::TensorArg;

// Fewer adjacent columns than this are reduced as rows are.
constexpr int64_t kFewestColumns = 16;

// Each tensor's strides along the axes of Shapes::values.
using AllStrides = std::array<Strides, rowwise::kSlots>;

bool is_scale(size_t slot) { return slot == kScale || slot == kZeroPoint; }

void find_scale_strides(const Quantization& recipe, const Shapes& shapes, const TensorView& scales,
                        std::span<int64_t> strides) {
  const size_t last = strides.size() - 1;
  if (recipe.is_tiled()) {
    strides[last] = 1;
  } else if (recipe.scheme == Scheme::axis) {
    scales.copy_strides(strides.subspan(shapes.scale_axis, 1));
  } else if (recipe.scheme != Scheme::tensor) {
    scales.copy_strides(strides.first(scales.shape().size()));
    if (recipe.layout == ScaleLayout::column_major && last > 0) {
      std::swap(strides[last], strides[last - 1]);
    }
  }
}

// Sets only as many as the values have axes.
void find_strides(const Call& call, size_t slot, Strides& all) {
  const TensorView& tensor = call.tensors.at(slot);
  const Shapes& shapes = call.shapes;
  const std::span strides = std::span(all).first(shapes.values.rank);
  std::ranges::fill(strides, 0);
  if (tensor.count() == 0) return;
  if (call.plan.quantization && is_scale(slot)) {
    find_scale_strides(*call.plan.quantization, shapes, tensor, strides);
  } else if (slot == kOut && shapes.result.rank < shapes.values.rank) {
    tensor.copy_strides(strides.first(shapes.result.rank));
    std::shift_right(strides.begin() + shapes.axis, strides.end(), 1);
    strides[shapes.axis] = 0;
  } else {
    tensor.copy_strides(strides);
  }
}

// The axis along which several rows share a scale, and how many do.
std::pair<size_t, int> block_of(const Call& call) {
  const std::optional<Quantization>& recipe = call.plan.quantization;
  const Shapes& shapes = call.shapes;
  if (recipe && recipe->block_rows > 1 && shapes.axis > 0) {
    return {shapes.axis - 1, recipe->block_rows};
  }
  if (recipe && recipe->group > 1 && shapes.scale_axis != shapes.axis) {
    return {shapes.scale_axis, recipe->group};
  }
  return {kMaxRank, 1};
}

// Whether in every tensor a step along `outer` is `size` steps along `inner`.
bool continues(const Call& call, const AllStrides& strides, size_t outer, size_t inner,
               int64_t size) {
  for (size_t slot = 0; slot < strides.size(); ++slot) {
    const Strides& own = strides.at(slot);
    if (call.has(Slot(slot)) && own.at(outer) != own.at(inner) * size) return false;
  }
  return true;
}

// Merges the axes other than `across` and the op's own, wherever every tensor walks two as one.
void map_rows(const Call& call, const AllStrides& strides, size_t across, Args& args) {
  struct Merged {
    size_t innermost;
    int64_t size;
  };
  std::array<Merged, rowwise::kMaxRowAxes> axes{};
  size_t count = 0;
  const auto [blocked, block] = block_of(call);
  for (size_t axis = call.shapes.values.rank; args.rows > 0 && axis-- > 0;) {
    const int64_t size = call.shapes.values.sizes.at(axis);
    if (axis == across || axis == call.shapes.axis || size == 1) continue;
    Merged& last = axes.at(count == 0 ? 0 : count - 1);
    if (count > 0 && axis != blocked && last.innermost != blocked &&
        continues(call, strides, axis, last.innermost, last.size)) {
      last.size *= size;
    } else if (count < axes.size()) {
      axes.at(count++) = {axis, size};
    } else {
      reject(
          "the strides leave more than {} axes of rows that cannot be merged: make a tensor "
          "contiguous",
          axes.size());
    }
  }
  args.inner_axes = count == 0 ? 0 : static_cast<int>(count) - 1;
  args.blocked_axis = -1;
  for (size_t i = 0; i < count; ++i) {
    const size_t place = (i + 1) % count;
    if (place > 0) args.sizes[i] = make_divisor(axes.at(i).size);
    if (axes.at(i).innermost == blocked) {
      args.blocked_axis = static_cast<int>(place);
      args.block = make_divisor(block);
    }
    for (size_t slot = 0; slot < strides.size(); ++slot) {
      if (!call.has(Slot(slot))) continue;
      args.tensors[slot].row_strides[place] = strides.at(slot).at(axes.at(i).innermost);
    }
  }
}

bool has_aligned_elements(const Call& call, const jit::Target& target) {
  return !target.is_gpu_form() || std::ranges::all_of(call.tensors, [](const TensorView& tensor) {
    return tensor.bits() <= 8 || tensor.is_aligned(tensor.bits() / 8);
  });
}

// The axis whose adjacent elements a reduction along another can work on together.
std::optional<size_t> column_axis(const Call& call, const AllStrides& strides,
                                  const jit::Target& target) {
  const Shapes& shapes = call.shapes;
  const size_t last = shapes.values.rank - 1;
  if (call.plan.source.results != Results::one_per_row || last == 0) return std::nullopt;
  const size_t across = shapes.axis == last ? last - 1 : last;
  const bool suits = shapes.values.sizes.at(across) >= kFewestColumns &&
                     strides[kX].at(across) == 1 && strides[kOut].at(across) == 1 &&
                     strides[kX].at(shapes.axis) != 1 && !call.tensors[kX].is_packed() &&
                     call.plan.valid_rows.bits == 0 && has_aligned_elements(call, target);
  return suits ? std::optional(across) : std::nullopt;
}

// Whether rows mean nothing to this call, so that all of it can be one.
bool is_flat(const Call& call) {
  const Plan& plan = call.plan;
  return plan.quantization && plan.quantization->scheme == Scheme::tensor && plan.totals == 0 &&
         plan.source.results == Results::each && plan.valid_rows.bits == 0 &&
         std::ranges::all_of(call.tensors, &TensorView::is_contiguous);
}

bool rows_start_on(const TensorView& tensor, const TensorArg& arg, int bytes) {
  return tensor.is_aligned(bytes) && std::ranges::all_of(arg.row_strides, [&](int64_t stride) {
           return stride * tensor.bits() % (int64_t{bytes} * 8) == 0;
         });
}

Form form_for_rows(const Call& call, const jit::Target& target, const Args& args) {
  const bool is_gpu = target.is_gpu_form();
  bool dense = has_aligned_elements(call, target);
  bool aligned = args.width % (is_gpu ? rowwise::kGpuLanes : rowwise::kCpuLanes) == 0;
  for (size_t slot = 0; slot < call.tensors.size(); ++slot) {
    const TensorView& tensor = call.tensors.at(slot);
    const bool is_single = is_scale(slot)
                               ? args.scales_per_element == 0
                               : slot == kOut && call.plan.source.results == Results::one_per_row;
    if (tensor.bits() == 0 || is_single) continue;
    const TensorArg& arg = args.tensors[slot];
    dense &= arg.stride == 1 && arg.shares_bytes == 0 && rows_start_on(tensor, arg, 1);
    // A GPU's pack has as many bytes as an element has bits.
    aligned &= !is_gpu || rows_start_on(tensor, arg, pack_alignment(tensor.bits()));
  }
  const bool has_totals = call.plan.totals > 0;
  if (!dense || (has_totals && args.width > rowwise::kTile)) return Form::general;
  return aligned ? Form::aligned : has_totals ? Form::ragged : Form::general;
}

}  // namespace

Form address(const Call& call, const jit::Target& target, Args& args) {
  const Shapes& shapes = call.shapes;
  AllStrides strides;
  for (size_t slot = 0; slot < strides.size(); ++slot) {
    if (call.has(Slot(slot))) find_strides(call, slot, strides.at(slot));
  }
  const std::optional<size_t> columns = column_axis(call, strides, target);
  const size_t across = columns.value_or(shapes.axis);
  const bool flat = is_flat(call);
  args.width = flat ? shapes.rows * shapes.width : shapes.values.sizes.at(across);
  args.rows = flat ? 1 : columns ? shapes.rows / args.width : shapes.rows;
  args.depth = shapes.width;
  args.depth_stride = strides[kX].at(shapes.axis);
  if (const std::optional<Quantization>& recipe = call.plan.quantization; recipe && recipe->axis) {
    args.scales_per_element =
        (recipe->scheme == Scheme::axis) == (shapes.scale_axis == across) ? 1 : 0;
  }
  if (!flat) map_rows(call, strides, across, args);

  // The stride of an axis of one element reads as 0.
  const bool is_one = flat || (args.width <= 1 && call.plan.source.results != Results::of_pairs);
  for (size_t slot = 0; slot < strides.size(); ++slot) {
    if (!call.has(Slot(slot))) continue;
    const TensorView& tensor = call.tensors.at(slot);
    TensorArg& arg = args.tensors[slot];
    arg.data = tensor.data();
    arg.skip = tensor.skip();
    arg.stride = is_one || (tensor.is_packed() && slot >= kOut) ? 1 : strides.at(slot).at(across);
    arg.shares_bytes = slot >= kOut && tensor.is_contiguous() && args.rows > 1 &&
                               args.width * tensor.bits() % 8 != 0
                           ? 1
                           : 0;
  }
  return columns ? Form::columns : form_for_rows(call, target, args);
}

}  // namespace wavecast::runtime::rows
