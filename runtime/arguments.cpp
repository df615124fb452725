#include "runtime/arguments.h"

#include <bit>

#include "jit/error.h"
#include "wavecast/convert.h"

namespace wavecast::runtime {

TensorView view_of(const wavecast_tensor& given, const Port& port) {
  const TensorView tensor(given, port.role);
  if (tensor.dtype() != port.dtype) {
    reject("the {} is {}, but the kernel was prepared for {}", port.role, name_of(tensor.dtype()),
           name_of(port.dtype));
  }
  if (tensor.bits() != port.bits) {
    reject(
        "the {} is {}packed, but the kernel was prepared for the opposite: see from_packed= and "
        "to_packed=",
        port.role, tensor.is_packed() ? "" : "not ");
  }
  return tensor;
}

TensorView shape_only(const wavecast_tensor& given, const Port& port) {
  static char anywhere;
  wavecast_tensor tensor = given;
  tensor.data = &anywhere;
  tensor.offset = 0;
  return {tensor, port.role};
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
