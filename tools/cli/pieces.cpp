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
  return is_last(plan.source.axis) && !plan.valid_rows.input &&
         (!recipe || (!recipe->is_measured() && recipe->layout == rowwise::ScaleLayout::row_major &&
                      recipe->block_rows == 1 && is_last(recipe->axis.value_or(-1))));
}

// Empty if the step cannot be cut along those leading axes.
std::vector<Share> shares_of(const runtime::Kernel& kernel, const Step& step,
                             std::span<const int64_t> rows) {
  const bool is_row_op = !kernel.spec().op().is_elementwise();
  const auto* plan = is_row_op ? &runtime::rows::plan_of(kernel.signature()) : nullptr;
  const bool is_per_token =
      is_row_op && plan->quantization && plan->quantization->scheme == rowwise::Scheme::token;
  std::vector<Share> shares;
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    const std::vector<int64_t>& shape = step.inputs[i].shape;
    const std::string& port = kernel.signature().inputs[i].name;
    // A token's scale may lack the last axis.
    const bool is_short =
        is_per_token && (port == "scale" || port == "zero_point") && shape.size() == rows.size();
    if ((shape.size() == rows.size() + 1 || is_short) &&
        std::ranges::equal(rows, std::span(shape).first(rows.size()))) {
      shares.push_back({true, {shape.begin() + std::ssize(rows), shape.end()}});
    } else if (shape.size() <= 1) {
      shares.push_back({false, shape});
    } else {
      return {};
    }
  }
  return shares;
}

void cut(const Step& step, const std::vector<Share>& shares, uint64_t rows,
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
      piece.inputs[i].shape.insert(piece.inputs[i].shape.begin(), static_cast<int64_t>(count));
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
    if (count > 0) cut(step, std::vector(step.inputs.size(), Share{true}), count, use);
    return;
  }
  const files::StoredTensor& widest = is_elementwise ? step.outputs[0] : step.inputs[0];
  if (widest.shape.size() > 1 && widest.count() > kPiece &&
      (is_elementwise || has_independent_rows(kernel, static_cast<int>(widest.shape.size())))) {
    const std::span rows = std::span(widest.shape).first(widest.shape.size() - 1);
    if (const std::vector<Share> shares = shares_of(kernel, step, rows); !shares.empty()) {
      cut(step, shares, widest.count() / widest.shape.back(), use);
      return;
    }
  }
  use({whole_inputs(step), 0, count});
}

}  // namespace wavecast::cli
