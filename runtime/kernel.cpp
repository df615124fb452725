#include "runtime/kernel.h"

#include <algorithm>

#include "jit/error.h"
#include "jit/text.h"

namespace wavecast::runtime {
namespace {

void check_tensors(const wavecast_tensor* tensors, size_t count, size_t expected,
                   std::string_view role, wavecast_device device) {
  if (count != expected || tensors == nullptr) {
    reject("expected {} {} tensor, but got {}", expected, role, tensors == nullptr ? 0 : count);
  }
  for (const wavecast_tensor& tensor : std::span(tensors, count)) {
    if (!same_device(tensor.device, device)) {
      reject("the {} is on {}, but the kernel runs on {}", role, device_name(tensor.device),
             device_name(device));
    }
  }
}

void check_scalar(const wavecast_scalar& scalar, const Op& op) {
  const std::string_view name = scalar.name == nullptr ? "" : scalar.name;
  if (std::ranges::find(op.counters, name) == op.counters.end()) {
    reject("unknown scalar '{}': choose {}", name,
           list_choices({op.counters.begin(), op.counters.end()}));
  }
  if (scalar.type != WAVECAST_SCALAR_COUNTER) {
    reject("the scalar '{}' must have type WAVECAST_SCALAR_COUNTER", name);
  }
  if (reinterpret_cast<uintptr_t>(scalar.as.counter.pointer) % alignof(uint64_t) != 0) {
    reject("the pointer of '{}' must be aligned to 8 bytes", name);
  }
}

}  // namespace

void* Kernel::function(size_t variant) {
  std::atomic<void*>& slot = functions_[variant];
  if (void* loaded = slot.load(std::memory_order_acquire)) return loaded;
  const std::scoped_lock lock(loading_);
  if (slot == nullptr) {
    const jit::Program program = spec_.op().program(spec_, variant, target());
    slot = device_.load(builder_.build(program, device_.destination()).bytes, program.entry);
  }
  return slot;
}

void Kernel::load_all_variants() {
  for (size_t variant = 0; variant < functions_.size(); ++variant) function(variant);
}

void Kernel::check(const wavecast_launch_args& args) const {
  const Op& op = spec_.op();
  check_tensors(args.inputs, args.input_count, op.input_count, "input", device_.id());
  check_tensors(args.outputs, args.output_count, op.output_count, "output", device_.id());
  if (args.scalar_count > 0 && args.scalars == nullptr) {
    reject("scalar_count is {} but scalars is null", args.scalar_count);
  }
  for (const wavecast_scalar& scalar : std::span(args.scalars, args.scalar_count)) {
    check_scalar(scalar, op);
  }
}

void Kernel::launch(const wavecast_launch_args& args) {
  try {
    check(args);
    spec_.op().launch(*this, args);
  } catch (const Error& error) {
    if (error.status() != WAVECAST_INVALID_ARGUMENT) throw;
    reject("{}: {}", spec_.op().name, error.what());
  }
}

}  // namespace wavecast::runtime
