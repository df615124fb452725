#include "runtime/context.h"

#include "cache/fields.h"
#include "runtime/parameters.h"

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

Function& Context::function(const jit::UserSource& source, const Words& parameters,
                            wavecast_device device) {
  Device& opened = devices_.get(device);
  const jit::Destination destination = in_gpu_form(opened.destination());
  const jit::Program program = user_program(source, parameters, destination.target);
  const std::tuple key(device.type, device.index,
                       jit::Source(program, destination.target).digest().hex() +
                           cache::join_fields(program.options));
  {
    const std::shared_lock lock(mutex_);
    if (const auto found = functions_.find(key); found != functions_.end()) return *found->second;
  }
  auto loaded =
      std::make_unique<Function>(program, builder_.build(program, destination).bytes, opened);
  const std::scoped_lock lock(mutex_);
  return *functions_.try_emplace(key, std::move(loaded)).first->second;
}

}  // namespace wavecast::runtime
