#pragma once

#include "tools/cli/convert/host_ops.h"
#include "tools/cli/convert/weights.h"

namespace wavecast::cli::convert {

// Reads the values of a matrix, a few rows at a time. Quantised values come as f32.
class MatrixReader {
 public:
  explicit MatrixReader(verify::DeviceRef device) : ops_(device) {}

  // The result stays valid until the next read.
  FloatRows read(const Matrix& matrix, int64_t first, int64_t count);

 private:
  // Rows as they are stored, `columns` wide.
  FloatRows read_stored(const Matrix& matrix, int64_t first, int64_t count, int64_t columns);
  FloatRows dequantize(const SourceTensor& source, const checkpoint::QuantizedTensor& tensor,
                       int64_t first, int64_t count);

  HostOps ops_;
  std::pair<const SourceTensor*, int64_t> unpacked_source_;
  checkpoint::QuantizedTensor unpacked_;
  // To transpose a matrix, all of it is read once.
  std::pair<const SourceTensor*, int64_t> whole_source_;
  FloatRows whole_{};
  std::string gathered_;
};

}  // namespace wavecast::cli::convert
