// Launches a call once, or in phases.
#include <mutex>

#include "runtime/arguments.h"
#include "runtime/kernel.h"
#include "runtime/ops/rows/recent_calls.h"
#include "runtime/ops/rows/rows.h"
#include "runtime/ops/rows/scalars.h"

namespace wavecast::runtime::rows {
namespace {

void run_phase(Kernel& kernel, const wavecast_launch_args& given, Schedule& schedule, u32 phase,
               uint64_t items) {
  rowwise::Args& args = schedule.args;
  args.phase = phase;
  const u32 team = 1U << args.team_shift;
  const uint64_t elements = std::min(args.part_width, args.width) *
                            (schedule.form == rowwise::Form::columns ? args.depth : 1);
  kernel.run(static_cast<size_t>(schedule.form),
             {.args = &args,
              .items = items,
              .elements_per_item = std::max<uint64_t>(elements, rowwise::kCpuLanes),
              .stream = given.stream,
              .team = team,
              .block = std::cmp_greater(team, kernel.target().warp_size) ? team : kBlockSize},
             given);
}

void run(Kernel& kernel, const Plan& plan, const wavecast_launch_args& given, Schedule& schedule) {
  set_scalars(plan, given, schedule.args);
  const uint64_t items = schedule.items();
  if (schedule.args.partials != nullptr) {
    for (int phase = 0; phase < plan.totals; ++phase) {
      run_phase(kernel, given, schedule, phase, items);
    }
    Schedule last = schedule;
    if (plan.source.results == Results::one_per_row) cut(last.args, last.args.width);
    run_phase(kernel, given, last, plan.totals, last.items());
  } else if (const auto& recipe = plan.quantization; recipe && recipe->is_measured()) {
    run_phase(kernel, given, schedule, rowwise::kClear, recipe->measures_tensor ? 1 : items);
    run_phase(kernel, given, schedule, rowwise::kMeasure, items);
    run_phase(kernel, given, schedule, rowwise::kApply, items);
  } else {
    run_phase(kernel, given, schedule, 0, items);
  }
}

Shapes shapes_for(const Kernel& kernel, std::span<const wavecast_tensor> inputs) {
  return {plan_of(kernel.signature()), shape_only(inputs[0], kernel.signature().inputs[0])};
}

}  // namespace

std::unique_ptr<OpState> make_state() { return std::make_unique<RecentCalls>(); }

void launch(Kernel& kernel, const wavecast_launch_args& given) {
  const Plan& plan = plan_of(kernel.signature());
  auto& recent = kernel.state<RecentCalls>();
  const std::unique_lock turn(recent, std::try_to_lock);
  if (Schedule* known = turn ? recent.find(plan, given) : nullptr) {
    run(kernel, plan, given, *known);
    return;
  }
  const Call call(kernel.signature(), given);
  if (!call.has_results()) return;
  Schedule fresh = schedule(call, workspace_of(given), kernel.target());
  if (turn) recent.add(kernel.signature(), given, fresh);
  run(kernel, plan, given, fresh);
}

Shape output_shape(const Kernel& kernel, std::span<const wavecast_tensor> inputs, size_t index) {
  const Plan& plan = plan_of(kernel.signature());
  const Shapes shapes = shapes_for(kernel, inputs);
  if (plan.global_scale.output == index) return {};
  return plan.tensors[rowwise::kScale].output == index ? shapes.scales : shapes.result;
}

size_t workspace_size(const Kernel& kernel, std::span<const wavecast_tensor> inputs) {
  return workspace_for(plan_of(kernel.signature()), shapes_for(kernel, inputs), kernel.target());
}

}  // namespace wavecast::runtime::rows
