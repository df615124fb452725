// `run to_fnuz` on a checkpoint: e4m3fn tensors are halved, and the scales that go with them
// doubled.
#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "jit/error.h"
#include "runtime/ops/elementwise.h"
#include "runtime/ops/to_fnuz.h"
#include "tools/cli/run_plan.h"
#include "tools/files/checkpoint.h"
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

std::optional<Link> link_of(const files::Checkpoint& checkpoint, const std::string& name) {
  if (name == "scale") return Link{checkpoint.find("x") != nullptr ? "x" : "weight", false};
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

class FnuzPlanner {
 public:
  explicit FnuzPlanner(const Request& request)
      : request_(request),
        checkpoint_(request.path, request.file),
        is_told_(request.words.has(kFrom)) {}

  [[nodiscard]] std::vector<Step> plan() const {
    const std::vector<StoredTensor>& tensors = request_.file.contents().tensors;
    const auto is_elements = [&](const StoredTensor& tensor) { return holds_elements(tensor); };
    if (std::ranges::none_of(tensors, is_elements) &&
        (!checkpoint_.is_sharded() ||
         std::ranges::count(tensors, Dtype::e4m3fnuz, &StoredTensor::dtype) > 0)) {
      request_.nothing_to_run_on(Dtype::e4m3fn);
    }
    std::vector<Step> steps;
    for (const StoredTensor& tensor : tensors) {
      const std::optional<Link> link = link_of(checkpoint_, tensor.name);
      if (holds_elements(tensor)) {
        steps.push_back(convert(read(tensor)));
      } else if (link && is_doubled(tensor, *link)) {
        steps.push_back(convert(request_.input(tensor, std::nullopt)));
      } else {
        steps.push_back(Step::copy(tensor));
      }
    }
    if (!is_told_) check_all_have_scales();
    return steps;
  }

 private:
  [[nodiscard]] StoredTensor read(const StoredTensor& tensor) const {
    return request_.read_as(tensor, is_told_ ? std::optional(Dtype::e4m3fn) : std::nullopt);
  }

  // Those of NVFP4 are another tensor's scales.
  [[nodiscard]] bool holds_elements(const StoredTensor& tensor) const {
    return read(tensor).dtype == Dtype::e4m3fn && !link_of(checkpoint_, tensor.name);
  }

  [[nodiscard]] bool is_doubled(const StoredTensor& scale, const Link& link) const {
    if (const StoredTensor* owner = checkpoint_.find(link.owner)) {
      // Another shard may have been converted in place already.
      return holds_elements(*owner) ||
             (owner->dtype == Dtype::e4m3fnuz && request_.file.find(link.owner) == nullptr);
    }
    if (is_cache_scale(scale.name)) return true;
    if (link.owner.ends_with("weight") && !scale.name.ends_with(".scale") &&
        scale.name != "scale") {
      lacks(fmt::format("the scale '{}' but not '{}'", scale.name, link.owner), "");
    }
    return false;
  }

  void check_all_have_scales() const {
    std::set<std::string> scaled;
    for (const std::string_view name : checkpoint_.names()) {
      const std::optional<Link> link = link_of(checkpoint_, std::string(name));
      if (link && !link->scales_activations) scaled.insert(link->owner);
    }
    for (const StoredTensor& tensor : request_.file.contents().tensors) {
      if (!holds_elements(tensor) || scaled.contains(tensor.name)) continue;
      lacks(fmt::format("no scale for '{}', whose values would be halved", tensor.name),
            "; to halve them and no more, add from=e4m3fn");
    }
  }

  [[noreturn]] void lacks(const std::string& what, std::string_view advice) const {
    fail(WAVECAST_IO_ERROR, "{} has {}{}{}", request_.path, what,
         checkpoint_.is_sharded()
             ? ""
             : "; if it is one shard, put the others and their .safetensors.index.json beside it",
         advice);
  }

  [[nodiscard]] Step convert(const StoredTensor& tensor) const {
    const Dtype dtype = tensor.dtype.value_or(Dtype{});
    if (!holds_elements(tensor) && !runtime::to_fnuz::can_double(dtype)) {
      fail(WAVECAST_IO_ERROR,
           "the scales '{}' are {}, but only f32, bf16, f16 and e8m0 can be doubled{}", tensor.name,
           runtime::name_of(dtype),
           dtype == Dtype::u8 ? ": if they are e8m0 codes, retype them first with 'run cast "
                                "from=e8m0 from_packed=false to=e8m0'"
                              : "");
    }
    if (!holds_elements(tensor)) check_room(tensor, dtype);
    runtime::Spec spec(request_.words.op());
    spec.set(kFrom, dtype);
    return Step::launch(runtime::complete(spec), {tensor}, tensor.name);
  }

  const Request& request_;
  files::Checkpoint checkpoint_;
  bool is_told_;  // by from= that the elements are e4m3fn, whether or not they have scales
};

}  // namespace

std::vector<Step> plan_fnuz(const Request& request) {
  if (request.words.get(kFrom, Dtype::e4m3fn) != Dtype::e4m3fn) {
    reject("to_fnuz: run finds the scales by their names, so from= can only be e4m3fn");
  }
  return FnuzPlanner(request).plan();
}

}  // namespace wavecast::cli
