#include "tools/cli/pieces.h"

#include <algorithm>

#include "runtime/ops/rows/plan.h"
#include "tools/verify/codes.h"

namespace wavecast::cli {
namespace {

constexpr uint64_t kPiece = uint64_t{1} << 22;

// An input that has a part for each row, or else is used whole by each.
struct Share {
  bool is_split;
  std::vector<int64_t> row_shape;
};

bool has_independent_rows(const runtime::Kernel& kernel, int rank) {
  const runtime::rows::Plan& plan = runtime::rows::plan_of(kernel.signature());
  const auto is_last = [&](int axis) { return axis == -1 || axis == rank - 1; };
  const auto& recipe = plan.quantization;
  return is_last(plan.rows.axis) && !plan.has_valid_rows &&
         (!recipe ||
          (!recipe->is_measured() && recipe->layout == runtime::rows::ScaleLayout::row_major &&
           recipe->block_rows == 1 && is_last(recipe->axis.value_or(-1))));
}

// Empty if the step cannot be cut along the leading axes of `whole`. A tensor of the wrong shape
// keeps it whole, since it might be of the right one for a piece.
std::vector<Share> shares_of(const runtime::Kernel& kernel, const Step& step,
                             std::span<const int64_t> whole) {
  const std::span rows = whole.first(whole.size() - 1);
  const bool is_row_op = !kernel.spec().op().is_elementwise();
  const auto* plan = is_row_op ? &runtime::rows::plan_of(kernel.signature()) : nullptr;
  const auto is_scheme = [&](runtime::rows::Scheme scheme) {
    return is_row_op && plan->quantization && plan->quantization->scheme == scheme;
  };
  std::vector<Share> shares;
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    const std::vector<int64_t>& shape = step.inputs[i].shape;
    const std::string& port = kernel.signature().inputs[i].name;
    const bool is_scale = is_row_op && (port == "scale" || port == "zero_point");
    // A token's scale may lack the last axis.
    const bool is_short =
        is_scale && is_scheme(runtime::rows::Scheme::token) && shape.size() == rows.size();
    const bool is_per_column = std::ranges::equal(shape, whole.last(1)) &&
                               (!is_scale || is_scheme(runtime::rows::Scheme::axis));
    if ((shape.size() == whole.size() || is_short) &&
        std::ranges::equal(rows, std::span(shape).first(rows.size()))) {
      shares.push_back({true, {shape.begin() + std::ssize(rows), shape.end()}});
    } else if (is_per_column || (shape.size() <= 1 && step.inputs[i].count() == 1)) {
      shares.push_back({false, shape});
    } else {
      return {};
    }
  }
  return shares;
}

// The rows of a piece take `axes` axes, as those of the whole do, so that `axis=` means the same.
void cut(const Step& step, const std::vector<Share>& shares, uint64_t rows, size_t axes,
         const std::function<void(const Piece&)>& use) {
  const uint64_t results = step.outputs[0].count() / rows;
  // Eight rows fill whole bytes.
  const uint64_t most =
      std::max<uint64_t>(kPiece / std::max(step.inputs[0].count() / rows, results) / 8, 1) * 8;
  for (uint64_t first = 0; first < rows; first += most) {
    const uint64_t count = std::min(most, rows - first);
    Piece piece{whole_inputs(step), first * results, count * results};
    for (size_t i = 0; i < shares.size(); ++i) {
      if (!shares[i].is_split) continue;
      const files::StoredTensor& input = step.inputs[i];
      const uint64_t each = input.count() / rows;
      piece.inputs[i] = {input.bytes.substr(verify::bytes_for(first * each, input.bits),
                                            verify::bytes_for(count * each, input.bits)),
                         shares[i].row_shape};
      std::vector<int64_t>& shape = piece.inputs[i].shape;
      shape.insert(shape.begin(), axes, 1);
      shape[axes - 1] = static_cast<int64_t>(count);
    }
    use(piece);
  }
}

}  // namespace

std::vector<verify::HostTensor> whole_inputs(const Step& step) {
  std::vector<verify::HostTensor> tensors;
  tensors.reserve(step.inputs.size());
  for (const files::StoredTensor& input : step.inputs) {
    tensors.push_back({input.bytes, input.shape});
  }
  return tensors;
}

void for_each_piece(const runtime::Kernel& kernel, const Step& step,
                    const std::function<void(const Piece&)>& use) {
  const bool is_elementwise = kernel.spec().op().is_elementwise();
  const uint64_t count = step.outputs[0].count();
  if (is_elementwise &&
      std::ranges::all_of(step.inputs, [&](const auto& input) { return input.count() == count; })) {
    if (count > 0) cut(step, std::vector(step.inputs.size(), Share{true}), count, 1, use);
    return;
  }
  const files::StoredTensor& widest = is_elementwise ? step.outputs[0] : step.inputs[0];
  if (widest.shape.size() > 1 && widest.count() > kPiece &&
      (is_elementwise || has_independent_rows(kernel, static_cast<int>(widest.shape.size())))) {
    if (const std::vector<Share> shares = shares_of(kernel, step, widest.shape); !shares.empty()) {
      cut(step, shares, widest.count() / widest.shape.back(), widest.shape.size() - 1, use);
      return;
    }
  }
  use({whole_inputs(step), 0, count});
}

}  // namespace wavecast::cli
