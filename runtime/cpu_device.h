#pragma once

#include <memory>

#include "runtime/device.h"

namespace wavecast::runtime {

std::unique_ptr<Device> open_cpu(const jit::Target& target, int threads);

}  // namespace wavecast::runtime
