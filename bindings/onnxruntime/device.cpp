#include "device.h"

#include <algorithm>
#include <bit>

namespace wavecast::ort {

uint32_t SharedDevice::vendor() const {
  return id_.type == WAVECAST_DEVICE_HIP ? 0x1002 : id_.type == WAVECAST_DEVICE_CUDA ? 0x10DE : 0;
}

void* SharedDevice::stream() {
  if (!is_gpu()) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (stream_ == nullptr) throw_if_failed(wavecast_stream_create(context_, id_, &stream_));
  return stream_;
}

void SharedDevice::synchronize(void* stream) {
  throw_if_failed(wavecast_stream_synchronize(context_, id_, stream));
}

void SharedDevice::copy(void* to, wavecast_device to_device, const void* from,
                        wavecast_device from_device, size_t bytes, void* stream) {
  throw_if_failed(wavecast_copy(context_, to, to_device, from, from_device, bytes, stream));
  synchronize(stream);
}

void* SharedDevice::allocate(size_t bytes) {
  void* memory = nullptr;
  if (!is_gpu()) {
    throw_if_failed(wavecast_device_allocate(context_, id_, bytes, &memory));
    return memory;
  }
  // Four size classes for each power of two, so rounding up wastes a quarter at most.
  const size_t step = std::max<size_t>(std::bit_floor(bytes) / 4, 256);
  const size_t size = (std::max<size_t>(bytes, 1) + step - 1) / step * step;
  if (const std::scoped_lock lock(mutex_); !free_blocks_[size].empty()) {
    memory = free_blocks_[size].back();
    free_blocks_[size].pop_back();
    return memory;
  }
  if (wavecast_device_allocate(context_, id_, size, &memory) != WAVECAST_OK) {
    trim();
    throw_if_failed(wavecast_device_allocate(context_, id_, size, &memory));
  }
  const std::scoped_lock lock(mutex_);
  block_sizes_[memory] = size;
  return memory;
}

void SharedDevice::release(void* memory) {
  if (!is_gpu()) {
    wavecast_device_release(context_, id_, memory);
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (const auto found = block_sizes_.find(memory); found != block_sizes_.end()) {
    free_blocks_[found->second].push_back(memory);
  }
}

void SharedDevice::trim() {
  const std::scoped_lock lock(mutex_);
  if (stream_ != nullptr) wavecast_stream_synchronize(context_, id_, stream_);
  for (const auto& [size, blocks] : std::exchange(free_blocks_, {})) {
    for (void* memory : blocks) {
      block_sizes_.erase(memory);
      wavecast_device_release(context_, id_, memory);
    }
  }
}

}  // namespace wavecast::ort
