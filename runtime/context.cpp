#include "runtime/context.h"

namespace wavecast::runtime {

Kernel& Context::kernel(const Spec& spec, wavecast_device device) {
  const std::tuple key(device.type, device.index, spec);
  {
    const std::shared_lock lock(mutex_);
    if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
  }
  Device& opened = devices_.get(device);
  const std::scoped_lock lock(mutex_);
  return kernels_.try_emplace(key, spec, opened, builder_).first->second;
}

}  // namespace wavecast::runtime
