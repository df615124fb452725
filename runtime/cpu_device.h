#pragma once

#include <memory>

#include "runtime/device.h"
#include "runtime/embedder.h"

namespace wavecast::runtime {

std::unique_ptr<Device> open_cpu(const jit::Target& target, const Threads& threads);

}  // namespace wavecast::runtime
