// Converts a launch's tensors and scalars from the C API's structs to what kernels take.
#pragma once

#include "runtime/spec/op.h"
#include "wavecast/launch.h"
#include "wavecast/random.h"

namespace wavecast::runtime {

// Checks the tensor, and that it has the parameter's format and packing.
TensorView view_of(const wavecast_tensor& given, const TensorParameter& parameter);

// A view for questions about shapes, of a tensor that may have no memory yet. Do not use its data.
TensorView shape_only(const wavecast_tensor& given, const TensorParameter& parameter);

// The nearest f32, whatever the calling thread's rounding mode.
float nearest_f32(double value);

Counter counter_of(const wavecast_scalar& scalar);
ScalarArg real_of(const wavecast_scalar& scalar);

// Copies the launch's seed and offset into a stochastic kernel's arguments. Each defaults to 0.
inline void set_counters(const codegen::Arguments& arguments, const wavecast_launch_args& call) {
  const auto counter_named = [&](std::string_view name) {
    const wavecast_scalar* scalar = call.scalar_count > 0 ? find_scalar(call, name) : nullptr;
    return scalar != nullptr ? counter_of(*scalar) : Counter{};
  };
  arguments.seed() = counter_named("seed");
  arguments.offset() = counter_named("offset");
}

inline std::span<std::byte> workspace_of(const wavecast_launch_args& call) {
  return {static_cast<std::byte*>(call.workspace),
          call.workspace != nullptr ? call.workspace_size : 0};
}

}  // namespace wavecast::runtime
