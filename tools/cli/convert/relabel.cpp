#include "tools/cli/convert/relabel.h"

#include "tools/cli/fnuz_plan.h"

namespace wavecast::cli::convert {
namespace {

using checkpoint::QuantizedTensor;

// The global scale as compressed-tensors stores it, which divides.
float global_divisor(const QuantizedTensor& tensor) {
  if (!tensor.global_scale) return 1;
  const float value = checkpoint::read_f32(*tensor.global_scale);
  return tensor.global_divides ? value : 1 / value;
}

// The source's matrix, if the weight's rows can be cut out of its bytes.
std::optional<QuantizedTensor> reusable_matrix(const Encoding& encoding, const Weight& weight) {
  const Matrix& matrix = weight.matrices[0];
  const std::optional<QuantizedTensor>& source = weight.source->quantized;
  const bool can_cut = matrix.is_contiguous() &&
                       matrix.first_row % encoding.format.block.rows == 0 &&
                       !(weight.is_part && encoding.is_asymmetric);
  if (!source || !can_cut || !encoding.is_format_of(*weight.source)) return std::nullopt;
  return matrix_at(*source, matrix.index);
}

void relabel(const Encoding& encoding, Step& step, const QuantizedTensor& source) {
  const auto point = [&](StoredTensor& output, const StoredTensor& stored, int64_t block_rows) {
    const uint64_t row_bytes = output.byte_count() / output.shape[0];
    output.bytes = stored.bytes.substr(step.weight.matrices[0].first_row / block_rows * row_bytes,
                                       output.byte_count());
  };
  StoredTensor& scales = step.outputs[kScales];
  if (scales.bits > 8) {
    scales.dtype = source.scale.dtype;
    scales.bits = source.scale.bits;
  }
  point(step.outputs[kElements], source.elements, 1);
  point(scales, source.scale, encoding.format.block.rows);
  if (source.zero_point) step.outputs[kZeroPoints].bytes = source.zero_point->bytes;
  if (encoding.has_global_scale()) {
    const float divisor = global_divisor(source);
    step.outputs[kGlobalScale].own({reinterpret_cast<const char*>(&divisor), sizeof(divisor)});
  }
  if (encoding.is_fnuz) check_can_double(scales);
  step.action = encoding.is_fnuz ? Action::to_fnuz : Action::relabel;
}

}  // namespace

void relabel_if_possible(const Encoding& encoding, std::span<Step* const> fused) {
  std::vector<QuantizedTensor> sources;
  for (const Step* step : fused) {
    std::optional<QuantizedTensor> source = reusable_matrix(encoding, step->weight);
    if (!source) return;
    sources.push_back(std::move(*source));
    if (global_divisor(sources.back()) != global_divisor(sources.front())) return;
  }
  for (size_t i = 0; i < fused.size(); ++i) relabel(encoding, *fused[i], sources[i]);
}

}  // namespace wavecast::cli::convert
