// Launches a call once, or in phases.
#include "runtime/ops/rows/launch.h"

#include <cmath>
#include <mutex>

#include "jit/error.h"
#include "runtime/arguments.h"
#include "runtime/ops/rows/column_schedule.h"
#include "runtime/ops/rows/recent_calls.h"

namespace wavecast::runtime::rows {
namespace {

// Only a value can be checked, since a pointer's is on the device.
ScalarArg checked_scalar(const wavecast_scalar& scalar, const ScalarRule& rule) {
  const ScalarArg real = real_of(scalar);
  if (real.pointer != nullptr || !rule.range) return real;
  const double value = real.value;
  const bool is_allowed = value >= rule.range->low && value <= rule.range->high &&
                          (!rule.range->is_whole || value == std::floor(value));
  if (!is_allowed) reject("{} is {}, but {}", scalar.name, real.value, rule.range->requirement);
  return real;
}

void set_scalars(const Signature& ports, const Plan& plan, const wavecast_launch_args& given,
                 const codegen::Arguments& arguments) {
  for (size_t i = 0; i < plan.scalars.size(); ++i) {
    const wavecast_scalar* scalar =
        given.scalar_count > 0 ? find_scalar(given, ports.interface.scalars[i]) : nullptr;
    arguments.scalar(i) = scalar != nullptr
                              ? checked_scalar(*scalar, plan.scalars[i])
                              : ScalarArg{.value = plan.scalars[i].fallback.value_or(0)};
  }
  if (ports.interface.is_stochastic) {
    arguments.seed() = counter_named(given, "seed");
    arguments.offset() = counter_named(given, "offset");
  }
}

void run(Kernel& kernel, const wavecast_launch_args& given, Schedule& schedule) {
  const Signature& ports = kernel.signature();
  const Plan& plan = plan_of(ports);
  const auto run_phase = [&](Schedule& each, u32 phase, bool has_one_item = false) {
    each.arguments(ports).geometry().phase = phase;
    Launch launch = each.launch;
    launch.args = each.bytes.data();
    launch.stream = given.stream;
    if (has_one_item) launch.items = 1;
    kernel.run(each.variant, launch, given);
  };
  set_scalars(ports, plan, given, schedule.arguments(ports));
  if (schedule.uses_workspace) {
    for (int phase = 0; phase < plan.rows.reductions; ++phase) run_phase(schedule, phase);
    Schedule last = schedule;
    const codegen::Arguments arguments = last.arguments(ports);
    if (schedule.addressing == codegen::Addressing::columns) {
      cut_for_merging(arguments);
    } else if (plan.rows.results == Results::one_per_row) {
      cut(arguments, arguments.width());
    }
    last.count_items(ports);
    run_phase(last, plan.rows.reductions);
  } else if (const auto& recipe = plan.quantization; recipe && recipe->is_measured()) {
    run_phase(schedule, kClear, recipe->measures_tensor);
    run_phase(schedule, kMeasure);
    run_phase(schedule, kApply);
  } else {
    run_phase(schedule, 0);
  }
}

Shapes shapes_for(const Signature& ports, const wavecast_tensor& x) {
  return {plan_of(ports), shape_only(x, ports.inputs[0])};
}

}  // namespace

std::unique_ptr<OpState> make_state() { return std::make_unique<RecentCalls>(); }

void launch(Kernel& kernel, const wavecast_launch_args& given) {
  auto& recent = kernel.state<RecentCalls>();
  const std::unique_lock turn(recent, std::try_to_lock);
  if (Schedule* known = turn ? recent.find(kernel.signature(), given) : nullptr) {
    run(kernel, given, *known);
    return;
  }
  const Call call(kernel.signature(), given);
  if (!call.has_results()) return;
  Schedule fresh = schedule(call, workspace_of(given), kernel.target());
  if (turn) recent.add(kernel.signature(), given, fresh);
  run(kernel, given, fresh);
}

Shape output_shape(const Signature& ports, const wavecast_tensor& x, size_t index) {
  return shapes_for(ports, x).of_output(ports.outputs[index].shape);
}

size_t workspace_size(const Kernel& kernel, const wavecast_tensor& x) {
  return workspace_for(plan_of(kernel.signature()), shapes_for(kernel.signature(), x),
                       kernel.target());
}

}  // namespace wavecast::runtime::rows
