// From what a caller passes to a launch, to what a kernel takes.
#pragma once

#include "runtime/op.h"
#include "wavecast/launch.h"
#include "wavecast/random.h"

namespace wavecast::runtime {

// Checks the tensor, and that it has the port's format and packing.
TensorView view_of(const wavecast_tensor& given, const Port& port);

// For a tensor that need have no memory yet. Its data must not be used.
TensorView shape_only(const wavecast_tensor& given, const Port& port);

// The nearest f32, whatever the calling thread's rounding mode.
float nearest_f32(double value);

Counter counter_of(const wavecast_scalar& scalar);
ScalarArg real_of(const wavecast_scalar& scalar);

// Zero if the launch has none of that name.
inline Counter counter_named(const wavecast_launch_args& call, std::string_view name) {
  const wavecast_scalar* scalar = call.scalar_count > 0 ? find_scalar(call, name) : nullptr;
  return scalar != nullptr ? counter_of(*scalar) : Counter{};
}

inline std::span<std::byte> workspace_of(const wavecast_launch_args& call) {
  return {static_cast<std::byte*>(call.workspace),
          call.workspace != nullptr ? call.workspace_size : 0};
}

}  // namespace wavecast::runtime
