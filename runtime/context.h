#pragma once

#include <map>
#include <shared_mutex>
#include <tuple>

#include "jit/user/user_source.h"
#include "runtime/background.h"
#include "runtime/devices.h"
#include "runtime/function.h"
#include "runtime/kernel.h"
#include "runtime/manifest/recorder.h"
#include "runtime/settings.h"
#include "runtime/spec/spec.h"

namespace wavecast::runtime {

// The object behind a wavecast_context. It owns the devices, and all kernels and functions, which
// live as long as it does. Thread-safe.
class Context {
 public:
  explicit Context(const wavecast_context_options& options);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() { builder_.stop(); }

  [[nodiscard]] const ContextSettings& settings() const { return settings_; }
  jit::Builder& builder() { return builder_; }
  Devices& devices() { return devices_; }

  // Finds or makes the Kernel of a normalised spec, without loading any variant. `given` is the
  // text that the spec was parsed from, if any, for the recorded manifest.
  Kernel& kernel(const Spec& spec, wavecast_device device, const Words& given = {});

  // Compiles and loads a user's kernel, unless this context has done so before.
  Function& function(const jit::UserSource& source, const Words& parameters, wavecast_device device,
                     WaitPolicy policy = WaitPolicy::wait);

 private:
  struct FunctionSlot {
    ResetOnForkLock loading;
    std::atomic<Function*> ready = nullptr;
    std::unique_ptr<Function> owned;
  };

  ContextSettings settings_;
  jit::Builder builder_;
  Recorder recorder_;
  Devices devices_;
  ForkSafe<std::shared_mutex> mutex_;
  std::map<std::tuple<int32_t, int32_t, Spec>, Kernel> kernels_;
  std::map<std::tuple<int32_t, int32_t, Digest>, FunctionSlot> functions_;
  // Declared last, so that background work ends before the members that it uses are destroyed.
  Background background_;
};

}  // namespace wavecast::runtime
