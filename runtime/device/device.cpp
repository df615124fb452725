#include "runtime/device/device.h"

#include <fmt/format.h>

namespace wavecast::runtime {

std::string device_name(wavecast_device device) {
  switch (device.type) {
    case WAVECAST_DEVICE_CPU:
      return device.index == 0 ? "cpu" : fmt::format("cpu:{}", device.index);
    case WAVECAST_DEVICE_HIP:
      return fmt::format("hip:{}", device.index);
    case WAVECAST_DEVICE_CUDA:
      return fmt::format("cuda:{}", device.index);
    default:
      return fmt::format("a device of type {}", device.type);
  }
}

}  // namespace wavecast::runtime
