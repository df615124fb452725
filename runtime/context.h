#pragma once

#include <map>
#include <shared_mutex>
#include <tuple>

#include "jit/user_source.h"
#include "runtime/background.h"
#include "runtime/devices.h"
#include "runtime/function.h"
#include "runtime/kernel.h"
#include "runtime/recorder.h"
#include "runtime/settings.h"
#include "runtime/spec.h"

namespace wavecast::runtime {

// What a wavecast_context is. Thread-safe.
class Context {
 public:
  explicit Context(const wavecast_context_options& options);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() { builder_.stop(); }

  [[nodiscard]] const Settings& settings() const { return settings_; }
  jit::Builder& builder() { return builder_; }
  Devices& devices() { return devices_; }

  // `spec` is normalised, and comes from the words `given`, if from any. Nothing is loaded yet.
  Kernel& kernel(const Spec& spec, wavecast_device device, const Words& given = {});

  // Compiles and loads it, unless this context has done so before.
  Function& function(const jit::UserSource& source, const Words& parameters, wavecast_device device,
                     Patience patience = Patience::wait);

 private:
  struct FunctionSlot {
    cache::Turn loading;
    std::atomic<Function*> ready = nullptr;
    std::unique_ptr<Function> owned;
  };

  Settings settings_;
  jit::Builder builder_;
  Recorder recorder_;
  Devices devices_;
  cache::ForkSafe<std::shared_mutex> mutex_;
  std::map<std::tuple<int32_t, int32_t, Spec>, Kernel> kernels_;
  std::map<std::tuple<int32_t, int32_t, cache::Digest>, FunctionSlot> functions_;
  // Last, since its work uses all the rest.
  Background background_;
};

}  // namespace wavecast::runtime
