#pragma once

#include <atomic>
#include <vector>

#include "runtime/background.h"
#include "runtime/description.h"
#include "runtime/device.h"
#include "runtime/embedder.h"
#include "runtime/op.h"

namespace wavecast::runtime {

// What a call does about a kernel that is not loaded.
enum class Patience : uint8_t { wait, none };

// The failure of a call that would have to wait.
[[noreturn]] void not_ready(std::string_view what);

// What an op keeps between the launches of one kernel.
struct OpState {
  OpState() = default;
  OpState(const OpState&) = delete;
  OpState& operator=(const OpState&) = delete;
  virtual ~OpState() = default;
};

// A normalised spec on a device. Each variant is loaded at its first use. Thread-safe.
class Kernel {
 public:
  Kernel(const Spec& spec, Device& device, jit::Builder& builder, Background& background,
         const Allocator& allocator);

  [[nodiscard]] const Spec& spec() const { return spec_; }
  [[nodiscard]] const Signature& signature() const { return signature_; }
  [[nodiscard]] const wavecast_op_info& info() const { return description_.info(); }
  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const jit::Target& target() const { return device_.target(); }

  // Without patience, it starts on those that are not loaded, and says whether there were none.
  bool load_all_variants(Patience patience = Patience::wait);

  [[nodiscard]] Shape output_shape(const wavecast_tensor* inputs, size_t count, size_t index) const;

  [[nodiscard]] size_t workspace_size(const wavecast_tensor* inputs, size_t count) const;

  // Checks the call, and lets the op pick a variant.
  void launch(const wavecast_launch_args& args);

  // For ops.
  void run(size_t variant, const Launch& launch, const wavecast_launch_args& given);
  template <class State>
  State& state() {
    return static_cast<State&>(*state_);
  }

 private:
  void check(const wavecast_launch_args& args) const;
  void load(size_t variant);
  bool is_loaded(size_t variant, Patience patience);

  struct Variant {
    std::atomic<void*> function = nullptr;
    cache::Turn loading;
  };

  Spec spec_;
  Signature signature_;
  Description description_{spec_, signature_};
  Device& device_;
  jit::Builder& builder_;
  Background& background_;
  const Allocator& allocator_;
  std::vector<Variant> variants_;
  std::unique_ptr<OpState> state_;
};

}  // namespace wavecast::runtime
