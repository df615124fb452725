// `run to_fnuz` on a checkpoint: e4m3fn tensors are halved, and the scales that go with them
// doubled.
#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "jit/error.h"
#include "runtime/ops/elementwise.h"
#include "tools/cli/run_plan.h"
#include "tools/verify/codes.h"
#include "tools/verify/reference.h"

namespace wavecast::cli {
namespace {

using files::StoredTensor;
using runtime::elementwise::kFrom;

// A scale whose name ends in `ending` belongs to the tensor that has `owner` in its place.
struct Naming {
  std::string_view ending;
  std::string_view owner;
  bool scales_activations = false;
};

// The first that fits counts.
constexpr auto kNamings = std::to_array<Naming>({
    {"input_scale", "weight", true},
    {"activation_scale", "weight", true},
    {"qscale_act", "weight", true},
    {"qscale_weight", "weight"},
    {"_scale_inv", ""},
    {"_scale", ""},
    {".scale", ".weight"},
});
// Those of attention belong to no tensor in the file.
constexpr auto kCacheScales =
    std::to_array<std::string_view>({"k_scale", "v_scale", "kv_scale", "q_scale", "prob_scale"});

struct Link {
  std::string owner;
  bool scales_activations;
};

std::optional<Link> link_of(const Request& request, const std::string& name) {
  if (name == "scale") return Link{request.file.find("x") != nullptr ? "x" : "weight", false};
  for (const Naming& naming : kNamings) {
    if (!name.ends_with(naming.ending)) continue;
    return Link{name.substr(0, name.size() - naming.ending.size()).append(naming.owner),
                naming.scales_activations};
  }
  return std::nullopt;
}

bool is_cache_scale(const std::string& name) {
  return std::ranges::count(kCacheScales, std::string_view(name).substr(name.rfind('.') + 1)) > 0;
}

void check_room(const StoredTensor& scales, Dtype dtype) {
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

class Planner {
 public:
  explicit Planner(const Request& request)
      : request_(request), is_part_(request.words.has(kFrom)) {}

  [[nodiscard]] std::vector<Step> plan() const {
    const std::vector<StoredTensor>& tensors = request_.file.contents().tensors;
    const auto is_elements = [&](const StoredTensor& tensor) { return holds_elements(tensor); };
    if (std::ranges::none_of(tensors, is_elements) &&
        (!is_part_ || std::ranges::count(tensors, Dtype::e4m3fnuz, &StoredTensor::dtype) > 0)) {
      request_.nothing_to_run_on(Dtype::e4m3fn);
    }
    std::vector<Step> steps;
    std::set<std::string> scaled;
    for (const StoredTensor& tensor : tensors) {
      const std::optional<Link> link = link_of(request_, tensor.name);
      if (holds_elements(tensor)) {
        steps.push_back(convert(read(tensor)));
      } else if (link && is_doubled(tensor, *link)) {
        steps.push_back(convert(request_.input(tensor, std::nullopt)));
        if (!link->scales_activations) scaled.insert(link->owner);
      } else {
        steps.push_back(Step::copy(tensor));
      }
    }
    for (const StoredTensor& tensor : tensors) {
      if (holds_elements(tensor) && !scaled.contains(tensor.name)) {
        need_other_shard(
            fmt::format("no scale for '{}', whose values would be halved", tensor.name));
      }
    }
    return steps;
  }

 private:
  [[nodiscard]] StoredTensor read(const StoredTensor& tensor) const {
    return request_.read_as(tensor, is_part_ ? std::optional(Dtype::e4m3fn) : std::nullopt);
  }

  // Those of NVFP4 are another tensor's scales.
  [[nodiscard]] bool holds_elements(const StoredTensor& tensor) const {
    return read(tensor).dtype == Dtype::e4m3fn && !link_of(request_, tensor.name);
  }

  [[nodiscard]] bool is_doubled(const StoredTensor& scale, const Link& link) const {
    if (const StoredTensor* owner = request_.file.find(link.owner)) return holds_elements(*owner);
    if (is_cache_scale(scale.name)) return true;
    if (!link.owner.ends_with("weight") || scale.name.ends_with(".scale") ||
        scale.name == "scale" || scale.dtype == Dtype::e4m3fn) {
      return false;
    }
    need_other_shard(fmt::format("the scale '{}' but not '{}'", scale.name, link.owner));
    return true;
  }

  void need_other_shard(const std::string& lack) const {
    if (is_part_) return;
    fail(WAVECAST_IO_ERROR,
         "{} has {}; if the rest is in another shard, add from=e4m3fn for each shard",
         request_.path, lack);
  }

  [[nodiscard]] Step convert(const StoredTensor& tensor) const {
    const Dtype dtype = tensor.dtype.value_or(Dtype{});
    constexpr std::array kScales = {Dtype::f32, Dtype::bf16, Dtype::f16, Dtype::e8m0};
    if (!holds_elements(tensor) && std::ranges::count(kScales, dtype) == 0) {
      fail(WAVECAST_IO_ERROR, "the scales '{}' are {}, which cannot be doubled: cast them first",
           tensor.name, runtime::name_of(dtype));
    }
    if (!holds_elements(tensor)) check_room(tensor, dtype);
    runtime::Spec spec(request_.words.op());
    spec.set(kFrom, dtype);
    return Step::launch(runtime::complete(spec), {tensor}, tensor.name);
  }

  const Request& request_;
  bool is_part_;  // of a checkpoint, so that a tensor and its scale may be in different files
};

}  // namespace

std::vector<Step> plan_fnuz(const Request& request) {
  if (request.words.get(kFrom, Dtype::e4m3fn) != Dtype::e4m3fn) {
    reject("to_fnuz: run finds the scales by their names, so from= can only be e4m3fn");
  }
  return Planner(request).plan();
}

}  // namespace wavecast::cli
