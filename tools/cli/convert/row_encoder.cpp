#include "tools/cli/convert/row_encoder.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>

namespace wavecast::cli::convert {
namespace {

verify::HostTensor slice_rows(const verify::HostTensor& matrix, int64_t first, int64_t count) {
  const size_t row_bytes = matrix.bytes.size() / matrix.shape[0];
  return {matrix.bytes.substr(first * row_bytes, count * row_bytes), {count, matrix.shape[1]}};
}

}  // namespace

int64_t RowEncoder::row_multiple(const Encoding& encoding) {
  return encoding.is_asymmetric ? 8 : encoding.format.block.rows;
}

EncodedRows RowEncoder::cast(const FloatRows& rows, Dtype to) {
  const FloatRows result = ops_.cast(rows, to);
  return {{result.tensor.bytes}, measure_error(ops_, rows, result, false)};
}

EncodedRows RowEncoder::quantize(const FloatRows& rows, const SourceTensor& source,
                                 float global_divisor) {
  const std::string_view element = runtime::name_of(encoding_.format.element);
  const verify::HostLauncher& quantized =
      ops_.run(fmt::format("quantize from={} to={} {} {}", runtime::name_of(rows.format), element,
                           encoding_.scheme_keys(), encoding_.recipe_keys(source)),
               {rows.tensor}, global_scale(1 / global_divisor));

  const std::vector<int64_t> scale_shape = quantized.output_shape(std::span(&rows.tensor, 1), 1);
  std::vector<verify::HostTensor> stored{{quantized.result(0), rows.tensor.shape},
                                         {quantized.result(1), scale_shape}};
  if (encoding_.is_asymmetric) stored.push_back({quantized.result(2), scale_shape});
  EncodedRows encoded{{stored[kElements].bytes, stored[kScales].bytes},
                      error_of(rows, stored, global_divisor)};

  if (encoding_.is_fnuz) {
    encoded.outputs = {to_fnuz(stored[kElements].bytes, Dtype::e4m3fn),
                       to_fnuz(stored[kScales].bytes, Dtype::f32)};
  }
  if (runtime::format_of(encoding_.scale_format).bits == 16) {
    encoded.outputs[kScales] =
        ops_.cast({Dtype::f32, {encoded.outputs[kScales], scale_shape}}, encoding_.scale_format)
            .tensor.bytes;
  }
  if (encoding_.packs_words()) {
    encoded.outputs[kElements] = offset_elements(stored[kElements].bytes);
  }
  if (encoding_.is_asymmetric) {
    encoded.outputs.push_back(pack_zero_points(stored[kZeroPoints].bytes, scale_shape[1]));
  }
  return encoded;
}

std::vector<wavecast_scalar> RowEncoder::global_scale(float value) const {
  if (!encoding_.has_global_scale()) return {};
  return {scalar("global_scale", value)};
}

// The error is that of the values that an engine will see. A block's rows may not fit the cache in
// f32, so they are dequantised a few at a time.
ErrorSums RowEncoder::error_of(const FloatRows& rows, const std::vector<verify::HostTensor>& stored,
                               float global_divisor) {
  const std::string spec =
      fmt::format("dequantize from={} {}{}{}", runtime::name_of(encoding_.format.element),
                  encoding_.scheme_keys(), encoding_.is_asymmetric ? " zero_point=i8" : "",
                  encoding_.has_global_scale() ? " global_scale=scalar global_divides=true" : "");
  const int64_t height = rows.tensor.shape[0];
  const int64_t block_rows = encoding_.format.block.rows;
  const auto step = static_cast<int64_t>(
      std::bit_floor<uint64_t>(std::max<int64_t>(chunk_elements() / rows.tensor.shape[1], 1)));
  ErrorSums error;
  for (int64_t first = 0; first < height; first += step) {
    const int64_t count = std::min(step, height - first);
    std::vector inputs{slice_rows(stored[kElements], first, count)};
    for (const verify::HostTensor& scales : std::span(stored).subspan(kScales)) {
      inputs.push_back(slice_rows(scales, first / block_rows, blocks_along(count, block_rows)));
    }
    const FloatRows result{
        Dtype::f32,
        {ops_.run(spec, inputs, global_scale(global_divisor)).result(0), inputs[0].shape}};
    error +=
        measure_error(ops_, {rows.format, slice_rows(rows.tensor, first, count)}, result, true);
  }
  return error;
}

std::string_view RowEncoder::to_fnuz(std::string_view bytes, Dtype format) {
  const int64_t count = std::ssize(bytes) * 8 / runtime::format_of(format).bits;
  return ops_.run(fmt::format("to_fnuz from={}", runtime::name_of(format)), {{bytes, {count}}})
      .result(0);
}

float RowEncoder::amax(const FloatRows& rows) {
  const std::string spec =
      fmt::format("reduce fn=absmax from={} to=f32", runtime::name_of(rows.format));
  const std::string_view of_rows = ops_.run(spec, {rows.tensor}).result(0);
  float amax = 0;
  for (int64_t row = 0; row < rows.tensor.shape[0]; ++row) {
    amax = std::fmax(amax, checkpoint::read_f32({.bytes = of_rows}, row));
  }
  return amax;
}

// Adding half the range to a two's complement number flips its top bit.
std::string_view RowEncoder::offset_elements(std::string_view codes) {
  const uint32_t top_bits = encoding_.format.element == Dtype::i4 ? 0x88888888 : 0x80808080;
  elements_.resize(codes.size());
  for (size_t at = 0; at < codes.size(); at += sizeof(top_bits)) {
    uint32_t word = 0;
    std::memcpy(&word, &codes[at], sizeof(word));
    word ^= top_bits;
    std::memcpy(&elements_[at], &word, sizeof(word));
  }
  return elements_;
}

// A word holds the offset zero points of one group in adjacent rows.
std::string_view RowEncoder::pack_zero_points(std::string_view zero_points, int64_t groups) {
  const int bits = runtime::format_of(encoding_.format.element).bits;
  const int64_t per_word = 32 / bits;
  const int64_t rows = std::ssize(zero_points) / groups;
  zero_points_.assign(blocks_along(rows, per_word) * groups * 4, '\0');
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t group = 0; group < groups; ++group) {
      const int code = static_cast<int8_t>(zero_points[row * groups + group]) + (1 << (bits - 1));
      const int64_t bit = (row / per_word * groups + group) * 32 + row % per_word * bits;
      zero_points_[bit / 8] = static_cast<char>(zero_points_[bit / 8] | code << bit % 8);
    }
  }
  return zero_points_;
}

}  // namespace wavecast::cli::convert
