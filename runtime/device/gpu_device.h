#pragma once

#include <memory>

#include "runtime/device/device.h"
#include "runtime/device/gpu_driver.h"

namespace wavecast::runtime {

// The driver must outlive the device.
std::unique_ptr<Device> open_gpu(const GpuDriver& driver, int index, int warp_size);

}  // namespace wavecast::runtime
