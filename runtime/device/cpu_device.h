#pragma once

#include <memory>

#include "runtime/device/device.h"
#include "runtime/device/embedder.h"

namespace wavecast::runtime {

// Throws UNAVAILABLE if this machine cannot run code for the target's ISA level.
std::unique_ptr<Device> open_cpu(const jit::Target& target, const CpuThreads& threads);

}  // namespace wavecast::runtime
