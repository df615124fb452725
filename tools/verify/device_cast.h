// Launching a cast on tensors that lie anywhere in device buffers.
#pragma once

#include <vector>

#include "runtime/context.h"
#include "tools/verify/device_buffer.h"

namespace wavecast::verify {

// Where a tensor's elements lie in a buffer.
struct Placement {
  std::vector<int64_t> strides;  // empty for contiguous
  int64_t offset = 0;            // in elements
  int64_t byte_offset = 0;
};

struct CastCall {
  std::vector<int64_t> shape;
  Placement input;
  Placement output;
  wavecast_counter seed;
  wavecast_counter offset;
  void* stream = nullptr;
};

void launch_cast(runtime::Kernel& kernel, const DeviceBuffer& input, const DeviceBuffer& output,
                 const CastCall& call);

}  // namespace wavecast::verify
