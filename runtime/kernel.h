#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "runtime/device.h"
#include "runtime/op.h"

namespace wavecast::runtime {

// A normalised spec on a device. Each variant is loaded at its first use. Thread-safe.
class Kernel {
 public:
  Kernel(const Spec& spec, Device& device, jit::Builder& builder)
      : spec_(spec),
        signature_(spec.op().signature(spec)),
        device_(device),
        builder_(builder),
        functions_(variants_of(spec).size()) {}

  [[nodiscard]] const Spec& spec() const { return spec_; }
  [[nodiscard]] const Signature& signature() const { return signature_; }
  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const jit::Target& target() const { return device_.target(); }

  void load_all_variants();

  [[nodiscard]] Shape output_shape(const wavecast_tensor* inputs, size_t count, size_t index) const;

  [[nodiscard]] size_t workspace_size(const wavecast_tensor* inputs, size_t count) const;

  // Checks the call, and lets the op pick a variant.
  void launch(const wavecast_launch_args& args);

  // For ops.
  void run(size_t variant, const Launch& launch) { device_.launch(function(variant), launch); }

 private:
  void check(const wavecast_launch_args& args) const;
  void* function(size_t variant);

  Spec spec_;
  Signature signature_;
  Device& device_;
  jit::Builder& builder_;
  std::mutex loading_;
  std::vector<std::atomic<void*>> functions_;
};

}  // namespace wavecast::runtime
