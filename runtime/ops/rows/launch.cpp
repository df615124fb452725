// Cuts a call into items for teams, and launches them once or in phases.
#include <bit>
#include <cmath>

#include "jit/error.h"
#include "runtime/arguments.h"
#include "runtime/kernel.h"
#include "runtime/layout.h"
#include "runtime/ops/rows/addressing.h"
#include "runtime/ops/rows/rows.h"

namespace wavecast::runtime::rows {
namespace {

using rowwise::Args;
using rowwise::Form;
using rowwise::kGpuLanes;
using rowwise::kTile;

// About as many threads as keep a large GPU busy. With fewer, each should take less.
constexpr uint64_t kBusyThreads = uint64_t{1} << 16;

size_t workspace_for(const Plan& plan, const Shapes& shapes, const jit::Target& target) {
  // With this many rows, each team can have one to itself.
  const uint64_t enough_rows = target.is_gpu_form() ? 256 : 8;
  if (shapes.width <= kTile || shapes.rows >= enough_rows) return 0;
  return plan.totals * shapes.rows * divide_up(shapes.width, kTile) * sizeof(rowwise::Totals);
}

// For tiles of `length` elements. A team of under eight threads would waste cache lines.
uint64_t team_size(uint64_t length, uint64_t packs_each, uint64_t tiles, uint64_t most) {
  const uint64_t packs = std::bit_ceil(divide_up(std::min<uint64_t>(length, kTile), kGpuLanes));
  uint64_t size = std::max(packs / packs_each, std::min<uint64_t>(packs, 8));
  while (size < packs && size * tiles < kBusyThreads) size *= 2;
  return std::min(size, most);
}

void check_zero_point(ScalarArg zero, const Plan& plan) {
  const Dtype element = plan.tensors.at(plan.quantizes ? rowwise::kOut : rowwise::kX).dtype;
  const int64_t count = int64_t{1} << format_of(element).bits;
  const int64_t lowest = format_of(element).encoding == Encoding::signed_integer ? -count / 2 : 0;
  const double value = zero.value;
  if (zero.pointer == nullptr &&
      (value != std::floor(value) || value < static_cast<double>(lowest) ||
       value >= static_cast<double>(lowest + count))) {
    reject("zero_point is {}, but for {} it is a whole number from {} to {}", zero.value,
           name_of(element), lowest, lowest + count - 1);
  }
}

// Only a value can be checked, since a pointer's is on the device.
void check_sign(const wavecast_launch_args& given, const char* name, bool is_divisor) {
  const ScalarArg scalar = real_named(given, name, 1);
  if (scalar.pointer != nullptr) return;
  if (is_divisor ? scalar.value > 0 && std::isfinite(scalar.value) : scalar.value >= 0) return;
  reject("{} is {}, but has to be {}", name, scalar.value,
         is_divisor ? "finite and above 0" : "0 or more");
}

class Launcher {
 public:
  Launcher(Kernel& kernel, const Call& call, const wavecast_launch_args& given)
      : kernel_(kernel), call_(call), plan_(call.plan), given_(given) {
    form_ = address(call, kernel.target(), args_);
    set_scalars(given);
    set_workspace(given);
    rows_ = args_.rows;
    if (const auto& recipe = plan_.quantization; recipe && recipe->is_tiled() && rows_ > 0) {
      args_.scale_columns = call.shapes.scales.sizes[1];
      if (recipe->scales != Scales::given) rows_ = call.shapes.scales.sizes[0];
    }
    choose_teams();
  }

  void run() {
    if (args_.partials != nullptr) {
      for (int phase = 0; phase <= plan_.totals; ++phase) {
        if (phase == plan_.totals && plan_.source.results == Results::one_per_row) cut(args_.width);
        run(phase, items());
      }
    } else if (const auto& recipe = plan_.quantization; recipe && recipe->is_measured()) {
      run(rowwise::kClear, recipe->measures_tensor ? 1 : items());
      run(rowwise::kMeasure, items());
      run(rowwise::kApply, items());
    } else {
      run(0, items());
    }
  }

 private:
  void set_scalars(const wavecast_launch_args& given) {
    for (const char* name : {"eps", "ub"}) check_sign(given, name, false);
    for (const char* name : {"scale", "global_scale"}) {
      if (plan_.quantizes) check_sign(given, name, true);
    }
    args_.real_width = nearest_f32(static_cast<double>(call_.shapes.width));
    args_.eps = real_named(given, "eps", plan_.eps);
    args_.upper_bound = real_named(given, "ub", plan_.upper_bound);
    args_.zero_point = real_named(given, "zero_point");
    if (find_scalar(given, "zero_point") != nullptr) check_zero_point(args_.zero_point, plan_);
    args_.seed = counter_named(given, "seed");
    args_.offset = counter_named(given, "offset");
    const bool is_nvfp4 = plan_.quantization && plan_.quantization->scheme == Scheme::nvfp4;
    args_.tensor_scale = real_named(given, is_nvfp4 ? "global_scale" : "scale", 1);
    if (plan_.global_scale.input) {
      args_.tensor_scale.pointer = reinterpret_cast<const float*>(call_.global_scale.data());
    }
    const TensorView& measured = is_nvfp4 ? call_.global_scale : call_.tensors[rowwise::kScale];
    args_.measured_scale = reinterpret_cast<u32*>(measured.data());
    if (plan_.valid_rows.input && args_.rows > 0) {
      args_.counts = call_.valid_rows.data();
      args_.count_stride = call_.valid_rows.strides()[0];
      args_.rows_per_count = make_divisor(args_.rows / call_.valid_rows.count());
    }
  }

  void set_workspace(const wavecast_launch_args& given) {
    if (given.workspace == nullptr || given.workspace_size == 0) return;
    const size_t needed = workspace_for(plan_, call_.shapes, kernel_.target());
    if (reinterpret_cast<uintptr_t>(given.workspace) % 8 != 0) {
      reject("the workspace must be aligned to 8 bytes");
    }
    if (given.workspace_size < needed) {
      reject("the workspace has {} bytes, but this input needs {}, or none at all",
             given.workspace_size, needed);
    }
    if (needed > 0 && form_ == Form::general) {
      args_.partials = static_cast<rowwise::Totals*>(given.workspace);
    }
  }

  void cut(uint64_t part_width) {
    args_.part_width = std::max<uint64_t>(part_width, 1);
    args_.parts = make_divisor(std::max<uint64_t>(divide_up(args_.width, args_.part_width), 1));
  }

  void choose_teams() {
    const bool is_gpu = kernel_.target().is_gpu_form();
    const uint64_t packs_each = plan_.source.packs;
    const uint64_t group_threads = plan_.quantization ? plan_.quantization->run() / kGpuLanes : 0;
    uint64_t team = 1;
    if (form_ == Form::columns) {
      cut(is_gpu ? kGpuLanes : rowwise::kCpuColumns);
      // The smallest team leaves adjacent columns to adjacent threads.
      team =
          std::bit_ceil(divide_up(std::min<uint64_t>(args_.depth, kTile), kGpuLanes * packs_each));
    } else if (plan_.totals > 0) {
      cut(args_.partials != nullptr ? kTile : args_.width);
      team = std::max(team_size(args_.width, packs_each, items(), rowwise::kLargestTeam),
                      group_threads);
    } else if (is_gpu) {
      const bool is_small = args_.rows * args_.width < kBusyThreads * kGpuLanes * packs_each;
      team = std::max(team_size(args_.width, packs_each, args_.rows, kernel_.target().warp_size),
                      group_threads);
      cut(team * kGpuLanes * (is_small ? 1 : packs_each));
    } else {
      cut(kTile);
    }
    args_.team_shift = std::countr_zero(team);
  }

  // An empty tensor's own scale takes an item too.
  [[nodiscard]] uint64_t items() const { return std::max<uint64_t>(rows_ * args_.parts.value, 1); }

  void run(u32 phase, uint64_t items) {
    args_.phase = phase;
    const u32 team = 1U << args_.team_shift;
    const uint64_t elements =
        std::min(args_.part_width, args_.width) * (form_ == Form::columns ? args_.depth : 1);
    kernel_.run(static_cast<size_t>(form_),
                {.args = &args_,
                 .items = items,
                 .elements_per_item = std::max<uint64_t>(elements, rowwise::kCpuLanes),
                 .stream = given_.stream,
                 .team = team,
                 .block = std::cmp_greater(team, kernel_.target().warp_size) ? team : kBlockSize},
                given_);
  }

  Kernel& kernel_;
  const Call& call_;
  const Plan& plan_;
  const wavecast_launch_args& given_;
  Args args_{};
  Form form_;
  uint64_t rows_;  // with those that only pad the scales
};

Shapes shapes_for(const Kernel& kernel, std::span<const wavecast_tensor> inputs) {
  return {plan_of(kernel.signature()), shape_only(inputs[0], kernel.signature().inputs[0])};
}

}  // namespace

void launch(Kernel& kernel, const wavecast_launch_args& given) {
  const Call call(kernel.signature(), given);
  if (call.has_results()) Launcher(kernel, call, given).run();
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
