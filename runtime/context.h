#pragma once

#include <map>
#include <shared_mutex>
#include <tuple>

#include "jit/user_source.h"
#include "runtime/devices.h"
#include "runtime/function.h"
#include "runtime/kernel.h"
#include "runtime/settings.h"
#include "runtime/spec.h"

namespace wavecast::runtime {

// What a wavecast_context is. Thread-safe.
class Context {
 public:
  explicit Context(const wavecast_context_options& options)
      : settings_(Settings::resolve(options)),
        builder_(settings_.builder, settings_.log),
        devices_(settings_) {}

  [[nodiscard]] const Settings& settings() const { return settings_; }
  jit::Builder& builder() { return builder_; }
  Devices& devices() { return devices_; }

  // `spec` is normalised. Nothing is loaded yet.
  Kernel& kernel(const Spec& spec, wavecast_device device);

  // Compiles and loads it, unless this context has done so before.
  Function& function(const jit::UserSource& source, const Words& parameters,
                     wavecast_device device);

 private:
  Settings settings_;
  jit::Builder builder_;
  Devices devices_;
  std::shared_mutex mutex_;
  std::map<std::tuple<int32_t, int32_t, Spec>, Kernel> kernels_;
  std::map<std::tuple<int32_t, int32_t, std::string>, std::unique_ptr<Function>> functions_;
};

}  // namespace wavecast::runtime
