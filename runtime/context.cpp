#include "runtime/context.h"

#include "runtime/spec/parameters.h"

namespace wavecast::runtime {
namespace {

// Makes a copy, since a manifest records the code as it was given.
jit::UserCode finding_races(jit::UserCode code) {
  code.options.emplace_back(jit::kFindRacesOption);
  return code;
}

}  // namespace

Context::Context(const wavecast_context_options& options)
    : settings_(ContextSettings::resolve(options)),
      builder_(settings_.builder, settings_.log),
      recorder_(settings_.record, settings_.log),
      devices_(settings_),
      background_(settings_.builder.toolchain.workers.jobs) {}

Kernel& Context::kernel(const Spec& spec, wavecast_device device, const Words& given) {
  const std::tuple key(device.type, device.index, spec);
  if (given.empty()) {
    const std::shared_lock lock(mutex_);
    if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
  }
  Device& opened = devices_.get(device);
  recorder_.add(spec, given, opened.target());
  const std::scoped_lock lock(mutex_);
  return kernels_.try_emplace(key, spec, opened, builder_, background_, settings_.allocator)
      .first->second;
}

Function& Context::function(const jit::UserSource& source, const Words& parameters,
                            wavecast_device device, WaitPolicy policy) {
  Device& opened = devices_.get(device);
  const jit::Destination destination = in_gpu_form(opened.destination());
  const jit::UserCode code = jit::resolve_includes(source);
  const jit::Program program = user_program(settings_.find_races ? finding_races(code) : code,
                                            parameters, destination.target);
  const std::tuple key(device.type, device.index,
                       jit::CacheKeys(program, destination.target).of_any_version());
  FunctionSlot& slot = [&]() -> FunctionSlot& {
    const std::scoped_lock lock(mutex_);
    return functions_[key];
  }();
  if (slot.ready == nullptr) {
    const auto load = [=, this, &slot, &opened] {
      const std::scoped_lock lock(slot.loading);
      if (slot.ready != nullptr) return;
      slot.owned =
          std::make_unique<Function>(program, builder_.build(program, destination).bytes, opened);
      slot.ready = slot.owned.get();
    };
    try {
      if (policy == WaitPolicy::wait) {
        load();
      } else {
        background_.start_once(&slot, load);
        not_ready(program.label);
      }
    } catch (const Error& error) {
      // Record a kernel that failed only for want of a cache entry or a compiler: warm can supply
      // it.
      if (error.status() == WAVECAST_NOT_CACHED || error.status() == WAVECAST_UNAVAILABLE) {
        recorder_.add(code, parameters);
      }
      throw;
    }
  }
  recorder_.add(code, parameters);
  return *slot.ready;
}

}  // namespace wavecast::runtime
