#include "runtime/spec/arguments.h"

#include <bit>

#include "base/error.h"
#include "wavecast/convert.h"

namespace wavecast::runtime {
namespace {

// Gives shape_only's views a data pointer that is not null.
char placeholder_data;

}  // namespace

TensorView view_of(const wavecast_tensor& given, const TensorParameter& parameter) {
  const TensorView tensor(given, parameter.role);
  if (tensor.dtype() != parameter.dtype) {
    reject("the {} is {}, but the kernel was prepared for {}", parameter.role,
           name_of(tensor.dtype()), name_of(parameter.dtype));
  }
  if (tensor.bits() != parameter.bits) {
    reject(
        "the {} is {}packed, but the kernel was prepared for the opposite: see from_packed= and "
        "to_packed=",
        parameter.role, tensor.is_packed() ? "" : "not ");
  }
  return tensor;
}

TensorView shape_only(const wavecast_tensor& given, const TensorParameter& parameter) {
  wavecast_tensor tensor = given;
  tensor.data = &placeholder_data;
  tensor.offset = 0;
  return {tensor, parameter.role};
}

float nearest_f32(double value) {
  return std::bit_cast<float>(
      convert_code<Dtype::f64, Dtype::f32, Round::nearest_even, false>(std::bit_cast<u64>(value)));
}

Counter counter_of(const wavecast_scalar& scalar) {
  return {.value = scalar.as.counter.value,
          .pointer = reinterpret_cast<const u64*>(scalar.as.counter.pointer)};
}

ScalarArg real_of(const wavecast_scalar& scalar) {
  return {.value = nearest_f32(scalar.as.real.value), .pointer = scalar.as.real.pointer};
}

}  // namespace wavecast::runtime
