#include "device.h"

#include <algorithm>
#include <bit>

namespace wavecast::ort {

uint32_t Device::vendor() const {
  return id_.type == WAVECAST_DEVICE_HIP ? 0x1002 : id_.type == WAVECAST_DEVICE_CUDA ? 0x10DE : 0;
}

void* Device::stream() {
  if (!is_gpu()) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (stream_ == nullptr) throw_if_failed(wavecast_stream_create(context_, id_, &stream_));
  return stream_;
}

void Device::synchronize(void* stream) {
  throw_if_failed(wavecast_stream_synchronize(context_, id_, stream));
}

void Device::copy(void* to, wavecast_device to_device, const void* from,
                  wavecast_device from_device, size_t bytes, void* stream) {
  throw_if_failed(wavecast_copy(context_, to, to_device, from, from_device, bytes, stream));
  synchronize(stream);
}

void* Device::allocate(size_t bytes) {
  void* memory = nullptr;
  if (!is_gpu()) {
    throw_if_failed(wavecast_device_allocate(context_, id_, bytes, &memory));
    return memory;
  }
  // Four sizes to an octave, so that a quarter is wasted at most.
  const size_t step = std::max<size_t>(std::bit_floor(bytes) / 4, 256);
  const size_t size = (std::max<size_t>(bytes, 1) + step - 1) / step * step;
  if (const std::scoped_lock lock(mutex_); !idle_[size].empty()) {
    memory = idle_[size].back();
    idle_[size].pop_back();
    return memory;
  }
  if (wavecast_device_allocate(context_, id_, size, &memory) != WAVECAST_OK) {
    trim();
    throw_if_failed(wavecast_device_allocate(context_, id_, size, &memory));
  }
  const std::scoped_lock lock(mutex_);
  sizes_[memory] = size;
  return memory;
}

void Device::release(void* memory) {
  if (!is_gpu()) {
    wavecast_device_release(context_, id_, memory);
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (const auto found = sizes_.find(memory); found != sizes_.end()) {
    idle_[found->second].push_back(memory);
  }
}

void Device::trim() {
  const std::scoped_lock lock(mutex_);
  if (stream_ != nullptr) wavecast_stream_synchronize(context_, id_, stream_);
  for (const auto& [size, blocks] : std::exchange(idle_, {})) {
    for (void* memory : blocks) {
      sizes_.erase(memory);
      wavecast_device_release(context_, id_, memory);
    }
  }
}

}  // namespace wavecast::ort
