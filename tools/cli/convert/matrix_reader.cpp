#include "tools/cli/convert/matrix_reader.h"

#include <fmt/format.h>

#include <cstring>

namespace wavecast::cli::convert {
namespace {

// Rows of a tensor that is seen as one matrix, `columns` wide.
verify::HostTensor rows_of(const StoredTensor& tensor, int64_t first, int64_t count,
                           int64_t columns) {
  const int64_t row_bytes = columns * tensor.bits / 8;
  return {tensor.bytes.substr(first * row_bytes, count * row_bytes), {count, columns}};
}

// Copies element (row, column) from `from[row * row_stride + column * column_stride]`, in tiles
// that stay in the cache.
template <size_t Size>
void gather(const char* from, int64_t row_stride, int64_t column_stride, int64_t rows,
            int64_t columns, char* to) {
  constexpr int64_t kTileColumns = 16;
  for (int64_t tile = 0; tile < columns; tile += kTileColumns) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = tile; column < std::min(tile + kTileColumns, columns); ++column) {
        std::memcpy(to + (row * columns + column) * Size,
                    from + (row * row_stride + column * column_stride) * Size, Size);
      }
    }
  }
}

}  // namespace

FloatRows MatrixReader::read(const Matrix& matrix, int64_t first, int64_t count) {
  first = matrix.first_row + first * matrix.row_step;
  if (matrix.is_contiguous()) return read_stored(matrix, first, count, matrix.columns);
  const SourceTensor& source = *matrix.source;
  if (matrix.is_transposed && whole_source_ != std::pair(&source, matrix.index)) {
    whole_ = read_stored(matrix, 0, source.rows(), source.columns());
    whole_source_ = {&source, matrix.index};
  }
  const FloatRows stored =
      matrix.is_transposed
          ? whole_
          : read_stored(matrix, first, (count - 1) * matrix.row_step + 1, matrix.columns);
  const int size = runtime::format_of(stored.format).bits / 8;
  gathered_.resize(count * matrix.columns * size);
  (size == 2   ? gather<2>
   : size == 4 ? gather<4>
               : gather<8>)(stored.tensor.bytes.data() + (matrix.is_transposed ? first * size : 0),
                            matrix.row_step * (matrix.is_transposed ? 1 : matrix.columns),
                            matrix.is_transposed ? source.columns() : 1, count, matrix.columns,
                            gathered_.data());
  return {stored.format, {gathered_, {count, matrix.columns}}};
}

FloatRows MatrixReader::read_stored(const Matrix& matrix, int64_t first, int64_t count,
                                    int64_t columns) {
  const SourceTensor& source = *matrix.source;
  whole_source_ = {};
  if (!source.quantized) {
    return {source.elements.dtype.value_or(Dtype{}),
            rows_of(source.elements, matrix.index * source.rows() + first, count, columns)};
  }
  if (unpacked_source_ != std::pair(&source, matrix.index)) {
    unpacked_ = unpack(matrix_at(*source.quantized, matrix.index));
    unpacked_source_ = {&source, matrix.index};
  }
  // A launch has to start at the top of a block.
  const int64_t above = source.block.rows > 1 ? first % source.block.rows : 0;
  const FloatRows rows = dequantize(source, unpacked_, first - above, above + count);
  return {rows.format,
          {rows.tensor.bytes.substr(above * columns * sizeof(float)), {count, columns}}};
}

FloatRows MatrixReader::dequantize(const SourceTensor& source,
                                   const checkpoint::QuantizedTensor& tensor, int64_t first,
                                   int64_t count) {
  const int64_t block_rows = source.block.rows > 0 ? source.block.rows : source.rows();
  const int64_t group = source.block.columns > 0 ? source.block.columns : source.columns();
  const auto scales_of = [&](const StoredTensor& scales) {
    return rows_of(scales, first / block_rows, blocks_along(count, block_rows),
                   blocks_along(source.columns(), group));
  };
  std::vector inputs{rows_of(tensor.elements, first, count, source.columns()),
                     scales_of(tensor.scale)};
  std::vector<wavecast_scalar> scalars;
  std::string spec =
      fmt::format("dequantize from={} from_packed={} scale={} ", tensor.elements.type_name(),
                  tensor.elements.bits < 8, tensor.scale.type_name());
  if (const std::optional<StoredTensor>& global = tensor.global_scale) {
    spec += fmt::format("scheme=nvfp4 group={} global_scale=scalar global_divides={}", group,
                        tensor.global_divides);
    scalars.push_back(scalar("global_scale", checkpoint::read_f32(*global)));
  } else if (source.block.columns == 0 && source.block.rows <= 1) {
    spec += source.block.rows == 0 ? "scheme=tensor" : "scheme=token";
  } else {
    spec += fmt::format("scheme=block group={} block_rows={}", group, block_rows);
  }
  if (tensor.zero_point) {
    spec += " zero_point=" + tensor.zero_point->type_name();
    inputs.push_back(scales_of(*tensor.zero_point));
  }
  return {Dtype::f32, {ops_.run(spec, inputs, scalars).result(0), {count, source.columns()}}};
}

}  // namespace wavecast::cli::convert
