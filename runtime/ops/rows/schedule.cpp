#include "runtime/ops/rows/schedule.h"

#include <bit>

#include "jit/error.h"
#include "runtime/arguments.h"
#include "runtime/layout.h"
#include "runtime/ops/rows/addressing.h"

namespace wavecast::runtime::rows {
namespace {

using rowwise::Args;
using rowwise::Form;
using rowwise::kGpuLanes;
using rowwise::kTile;

// About as many threads as keep a large GPU busy. With fewer, each should take less.
constexpr uint64_t kBusyThreads = uint64_t{1} << 16;

// For tiles of `length` elements. A team of under eight threads would waste cache lines.
uint64_t team_size(uint64_t length, uint64_t packs_each, uint64_t tiles, uint64_t most) {
  const uint64_t packs = std::bit_ceil(divide_up(std::min<uint64_t>(length, kTile), kGpuLanes));
  uint64_t size = std::max(packs / packs_each, std::min<uint64_t>(packs, 8));
  while (size < packs && size * tiles < kBusyThreads) size *= 2;
  return std::min(size, most);
}

void choose_teams(const Plan& plan, const jit::Target& target, Schedule& schedule) {
  Args& args = schedule.args;
  const bool is_gpu = target.is_gpu_form();
  const uint64_t packs_each = plan.source.packs;
  const uint64_t group_threads = plan.quantization ? plan.quantization->run() / kGpuLanes : 0;
  uint64_t team = 1;
  if (schedule.form == Form::columns) {
    cut(args, is_gpu ? kGpuLanes : rowwise::kCpuColumns);
    // The smallest team leaves adjacent columns to adjacent threads.
    team = std::bit_ceil(divide_up(std::min<uint64_t>(args.depth, kTile), kGpuLanes * packs_each));
  } else if (plan.totals > 0) {
    cut(args, args.partials != nullptr ? kTile : args.width);
    team = std::max(team_size(args.width, packs_each, schedule.items(), rowwise::kLargestTeam),
                    group_threads);
  } else if (is_gpu) {
    const bool is_small = args.rows * args.width < kBusyThreads * kGpuLanes * packs_each;
    team = std::max(team_size(args.width, packs_each, args.rows, target.warp_size), group_threads);
    cut(args, team * kGpuLanes * (is_small ? 1 : packs_each));
  } else {
    cut(args, kTile);
  }
  args.team_shift = std::countr_zero(team);
}

void set_small_tensors(const Call& call, Args& args) {
  const Plan& plan = call.plan;
  args.tensor_scale = {.value = 1};
  if (plan.global_scale.input) {
    args.tensor_scale.pointer = reinterpret_cast<const float*>(call.global_scale.data());
  }
  const TensorView& overall =
      plan.global_scale.bits != 0 ? call.global_scale : call.tensors[kScale];
  args.measured_scale = reinterpret_cast<u32*>(overall.data());
  if (plan.valid_rows.input && args.rows > 0) {
    args.counts = call.valid_rows.data();
    args.count_stride = call.valid_rows.strides()[0];
    args.rows_per_count = make_divisor(args.rows / call.valid_rows.count());
  }
}

void check_workspace(std::span<std::byte> workspace, size_t needed) {
  if (reinterpret_cast<uintptr_t>(workspace.data()) % 8 != 0) {
    reject("the workspace must be aligned to 8 bytes");
  }
  if (workspace.size() < needed) {
    reject("the workspace has {} bytes, but this input needs {}, or none at all", workspace.size(),
           needed);
  }
}

bool fits_a_fast_form(const Schedule& schedule) {
  bool fits = schedule.items() <= rowwise::kFastLimit;
  for (const rowwise::TensorArg& tensor : schedule.args.tensors) {
    for (const int64_t stride : tensor.row_strides) fits &= std::in_range<int32_t>(stride);
  }
  return fits;
}

}  // namespace

void cut(Args& args, uint64_t part_width) {
  args.part_width = std::max<uint64_t>(part_width, 1);
  args.parts = make_divisor(std::max<uint64_t>(divide_up(args.width, args.part_width), 1));
}

size_t workspace_for(const Plan& plan, const Shapes& shapes, const jit::Target& target) {
  // With this many rows, each team can have one to itself.
  const uint64_t enough_rows = target.is_gpu_form() ? 256 : 8;
  if (shapes.width <= kTile || shapes.rows >= enough_rows) return 0;
  return plan.totals * shapes.rows * divide_up(shapes.width, kTile) * sizeof(rowwise::Totals);
}

Schedule schedule(const Call& call, std::span<std::byte> workspace, const jit::Target& target) {
  const Plan& plan = call.plan;
  Schedule result;
  Args& args = result.args;
  result.form = address(call, target, args);
  args.real_width = nearest_f32(static_cast<double>(call.shapes.width));
  set_small_tensors(call, args);
  if (!workspace.empty()) {
    const size_t needed = workspace_for(plan, call.shapes, target);
    check_workspace(workspace, needed);
    if (needed > 0 && result.form == Form::general) {
      args.partials = reinterpret_cast<rowwise::Totals*>(workspace.data());
    }
  }
  result.rows = args.rows;
  if (const auto& recipe = plan.quantization; recipe && recipe->is_tiled() && args.rows > 0) {
    args.scale_columns = call.shapes.scales.sizes[1];
    if (recipe->scales != Scales::given) result.rows = call.shapes.scales.sizes[0];
  }
  choose_teams(plan, target, result);
  if (result.form != Form::columns && !fits_a_fast_form(result)) result.form = Form::general;
  return result;
}

}  // namespace wavecast::runtime::rows
