#pragma once

#include "tools/cli/convert/error_sums.h"
#include "tools/cli/convert/plan.h"

namespace wavecast::cli::convert {

// The next bytes of a step's first outputs. They stay valid until the encoder's next call.
struct EncodedRows {
  std::vector<std::string_view> outputs;
  ErrorSums error;
};

// Turns rows of floats into the bytes of the target format, for one thread.
class RowEncoder {
 public:
  RowEncoder(verify::DeviceRef device, const Encoding& encoding)
      : ops_(device), encoding_(encoding), is_on_cpu_(device.id.type == WAVECAST_DEVICE_CPU) {}

  // How many rows must be encoded together, except at the end of a matrix.
  static int64_t row_multiple(const Encoding& encoding);

  // So many elements and the values computed from them fit a core's second-level cache. A GPU wants
  // more, since each launch waits for copies.
  [[nodiscard]] int64_t chunk_elements() const { return is_on_cpu_ ? 1 << 17 : 1 << 22; }

  EncodedRows cast(const FloatRows& rows, Dtype to);
  // `global_divisor` is NVFP4's global scale, as compressed-tensors stores it.
  EncodedRows quantize(const FloatRows& rows, const SourceTensor& source, float global_divisor);
  // `format` is e4m3fn for elements, or else that of scales.
  std::string_view to_fnuz(std::string_view bytes, Dtype format);

  float amax(const FloatRows& rows);

 private:
  ErrorSums error_of(const FloatRows& rows, const std::vector<verify::HostTensor>& stored,
                     float global_divisor);
  [[nodiscard]] std::vector<wavecast_scalar> global_scale(float value) const;
  std::string_view offset_elements(std::string_view codes);
  std::string_view pack_zero_points(std::string_view zero_points, int64_t groups);

  HostOps ops_;
  const Encoding& encoding_;
  bool is_on_cpu_;
  std::string elements_;
  std::string zero_points_;
};

}  // namespace wavecast::cli::convert
