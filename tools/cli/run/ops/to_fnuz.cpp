// `run to_fnuz` on a checkpoint: e4m3fn tensors are halved, and the scales that go with them
// doubled.
#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/error.h"
#include "runtime/elementwise/elementwise.h"
#include "runtime/ops/to_fnuz.h"
#include "tools/checkpoint/checkpoint.h"
#include "tools/cli/run/hooks.h"
#include "tools/verify/codes.h"
#include "tools/verify/reference.h"

namespace wavecast::cli {
namespace {

using checkpoint::StoredTensor;
using runtime::elementwise::kFrom;

// A scale whose name ends in `ending` belongs to the tensor that has `owner` in its place.
struct ScaleNaming {
  std::string_view ending;
  std::string_view owner;
  bool scales_activations = false;
};

// The first match wins.
constexpr auto kScaleNamings = std::to_array<ScaleNaming>({
    {"input_scale", "weight", true},
    {"activation_scale", "weight", true},
    {"qscale_act", "weight", true},
    {"qscale_weight", "weight"},
    {"_scale_inv", ""},
    {"_scale", ""},
    {".scale", ".weight"},
});
// The scales of attention and the KV cache belong to no tensor in the file, and are always doubled.
constexpr auto kAttentionScales =
    std::to_array<std::string_view>({"k_scale", "v_scale", "kv_scale", "q_scale", "prob_scale"});

// The tensor that a scale belongs to.
struct ScaleOwner {
  std::string name;
  bool scales_activations;  // and not the tensor's own elements
};

std::optional<ScaleOwner> owner_of(const checkpoint::Checkpoint& checkpoint,
                                   const std::string& name) {
  if (name == "scale") return ScaleOwner{checkpoint.find("x") != nullptr ? "x" : "weight", false};
  for (const ScaleNaming& naming : kScaleNamings) {
    if (!name.ends_with(naming.ending)) continue;
    return ScaleOwner{name.substr(0, name.size() - naming.ending.size()).append(naming.owner),
                      naming.scales_activations};
  }
  return std::nullopt;
}

bool is_attention_scale(const std::string& name) {
  return std::ranges::count(kAttentionScales, std::string_view(name).substr(name.rfind('.') + 1)) >
         0;
}

void check_doubling_fits(const StoredTensor& scales, Dtype dtype) {
  const long double limit = verify::largest(dtype) / 2;
  for (uint64_t i = 0; i < scales.count(); ++i) {
    const long double value =
        verify::value_of(dtype, verify::read_code(scales.bytes, scales.bits, i));
    if (std::isfinite(value) && std::fabs(value) > limit) {
      fail(WAVECAST_IO_ERROR, "tensor '{}' has the scale {}, which {} cannot hold twice of",
           scales.name, static_cast<double>(value), runtime::name_of(dtype));
    }
  }
}

class FnuzPlanner {
 public:
  explicit FnuzPlanner(const RunRequest& request)
      : request_(request),
        checkpoint_(request.path, request.file),
        has_explicit_from_(request.given.has(kFrom)) {}

  [[nodiscard]] std::vector<RunStep> plan() const {
    const std::vector<StoredTensor>& tensors = request_.file.contents().tensors;
    const auto is_elements = [&](const StoredTensor& tensor) { return holds_elements(tensor); };
    if (std::ranges::none_of(tensors, is_elements) &&
        (!checkpoint_.is_sharded() ||
         std::ranges::count(tensors, Dtype::e4m3fnuz, &StoredTensor::dtype) > 0)) {
      request_.fail_with_no_input(Dtype::e4m3fn);
    }
    std::vector<RunStep> steps;
    for (const StoredTensor& tensor : tensors) {
      const std::optional<ScaleOwner> owner = owner_of(checkpoint_, tensor.name);
      if (holds_elements(tensor)) {
        steps.push_back(convert(read(tensor)));
      } else if (owner && is_doubled(tensor, *owner)) {
        steps.push_back(convert(request_.input(tensor, std::nullopt)));
      } else {
        steps.push_back(RunStep::copy(tensor));
      }
    }
    if (!has_explicit_from_) check_all_have_scales();
    return steps;
  }

 private:
  [[nodiscard]] StoredTensor read(const StoredTensor& tensor) const {
    return request_.read_as(tensor,
                            has_explicit_from_ ? std::optional(Dtype::e4m3fn) : std::nullopt);
  }

  // An e4m3fn tensor that is named like a scale is NVFP4's block scales, and is left alone.
  [[nodiscard]] bool holds_elements(const StoredTensor& tensor) const {
    return read(tensor).dtype == Dtype::e4m3fn && !owner_of(checkpoint_, tensor.name);
  }

  [[nodiscard]] bool is_doubled(const StoredTensor& scale, const ScaleOwner& owner) const {
    if (const StoredTensor* scaled = checkpoint_.find(owner.name)) {
      // Another shard may have been converted in place already.
      return holds_elements(*scaled) ||
             (scaled->dtype == Dtype::e4m3fnuz && request_.file.find(owner.name) == nullptr);
    }
    if (is_attention_scale(scale.name)) return true;
    if (owner.name.ends_with("weight") && !scale.name.ends_with(".scale") &&
        scale.name != "scale") {
      fail_incomplete(fmt::format("the scale '{}' but not '{}'", scale.name, owner.name), "");
    }
    return false;
  }

  void check_all_have_scales() const {
    std::set<std::string> scaled;
    for (const std::string_view name : checkpoint_.names()) {
      const std::optional<ScaleOwner> owner = owner_of(checkpoint_, std::string(name));
      if (owner && !owner->scales_activations) scaled.insert(owner->name);
    }
    for (const StoredTensor& tensor : request_.file.contents().tensors) {
      if (!holds_elements(tensor) || scaled.contains(tensor.name)) continue;
      fail_incomplete(fmt::format("no scale for '{}', whose values would be halved", tensor.name),
                      "; to halve them and no more, add from=e4m3fn");
    }
  }

  [[noreturn]] void fail_incomplete(const std::string& what, std::string_view advice) const {
    fail(WAVECAST_IO_ERROR, "{} has {}{}{}", request_.path, what,
         checkpoint_.is_sharded()
             ? ""
             : "; if it is one shard, put the others and their .safetensors.index.json beside it",
         advice);
  }

  [[nodiscard]] RunStep convert(const StoredTensor& tensor) const {
    const Dtype dtype = tensor.dtype.value_or(Dtype{});
    if (!holds_elements(tensor) && !runtime::to_fnuz::can_double(dtype)) {
      fail(WAVECAST_IO_ERROR,
           "the scales '{}' are {}, but only f32, bf16, f16 and e8m0 can be doubled{}", tensor.name,
           runtime::name_of(dtype),
           dtype == Dtype::u8 ? ": if they are e8m0 codes, retype them first with 'run cast "
                                "from=e8m0 from_packed=false to=e8m0'"
                              : "");
    }
    if (!holds_elements(tensor)) check_doubling_fits(tensor, dtype);
    runtime::Spec spec(request_.given.op());
    spec.set(kFrom, dtype);
    return RunStep::launch(runtime::complete(spec), {tensor}, tensor.name);
  }

  const RunRequest& request_;
  checkpoint::Checkpoint checkpoint_;
  bool has_explicit_from_;  // from=e4m3fn halves the elements even if they have no scales
};

std::vector<RunStep> plan_fnuz(const RunRequest& request) {
  if (request.given.get(kFrom, Dtype::e4m3fn) != Dtype::e4m3fn) {
    reject("to_fnuz: run finds the scales by their names, so from= can only be e4m3fn");
  }
  return FnuzPlanner(request).plan();
}

}  // namespace

extern "C" constinit const RunHooks to_fnuz_run_hooks{.usual_from = Dtype::e4m3fn,
                                                      .plan = plan_fnuz};

}  // namespace wavecast::cli
