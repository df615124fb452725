#include "runtime/ops/rows/rows.h"

namespace wavecast::runtime::rows {
namespace {

constexpr auto kQuantizeKeys = join_keys(kCommonKeys, scale_keys(true), kRecipeKeys);
constexpr auto kDequantizeKeys = join_keys(kCommonKeys, scale_keys(true));

Source quantize(const Spec& /*spec*/) { return {.header = "quantize.h", .type = "Quantize"}; }
Source dequantize(const Spec& /*spec*/) { return {.header = "dequantize.h", .type = "Dequantize"}; }

}  // namespace

constinit const Op kQuantize = make_op<settle_quantize, quantize>(
    "quantize", "scale x down to narrow elements, with scales that are given or computed",
    kQuantizeKeys);

constinit const Op kDequantize = make_op<settle_dequantize, dequantize>(
    "dequantize", "(x - zero_point) * scale", kDequantizeKeys, 2);

}  // namespace wavecast::runtime::rows
