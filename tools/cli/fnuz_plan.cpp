#include "tools/cli/fnuz_plan.h"

#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "runtime/ops/to_fnuz.h"
#include "tools/checkpoint/scale_names.h"
#include "tools/verify/codes.h"
#include "tools/verify/reference.h"

namespace wavecast::cli {
namespace {

using checkpoint::ScaleName;
using checkpoint::ScaleRole;
using checkpoint::StoredTensor;

// In a file of one op's operands, "scale" belongs to "x". And "k_scale" is no scale of the KV cache
// if there is a tensor "k".
std::optional<ScaleName> as_scale(const checkpoint::Checkpoint& checkpoint, std::string_view name) {
  const std::string_view owner = name == "scale" ? "x" : name.substr(0, name.rfind('_'));
  if ((name == "scale" || name.ends_with("_scale")) && checkpoint.find(owner) != nullptr) {
    return ScaleName{ScaleRole::scale, std::string(owner)};
  }
  return checkpoint::parse_scale_name(name);
}

}  // namespace

void check_can_double(const StoredTensor& scales) {
  const Dtype dtype = scales.dtype.value_or(Dtype::boolean);
  if (!runtime::to_fnuz::can_double(dtype)) {
    fail(WAVECAST_IO_ERROR,
         "the scales '{}' are {}, but only f32, bf16, f16 and e8m0 can be doubled{}", scales.name,
         scales.type_name(),
         dtype == Dtype::u8 ? ": if they are e8m0 codes, retype them first with 'run cast "
                              "from=e8m0 from_packed=false to=e8m0'"
                            : "");
  }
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

FnuzPlan::FnuzPlan(const checkpoint::Checkpoint& checkpoint, bool needs_scales)
    : checkpoint_(checkpoint), needs_scales_(needs_scales) {
  if (!checkpoint.index_error().empty()) throw Error(WAVECAST_IO_ERROR, checkpoint.index_error());
  for (const std::string_view name : checkpoint.names()) {
    const std::optional<ScaleName> scale = as_scale(checkpoint, name);
    if (scale && scale->role == ScaleRole::scale) scaled_.insert(scale->owner);
  }
}

bool FnuzPlan::holds_elements(const StoredTensor& tensor) {
  return tensor.dtype == Dtype::e4m3fn && !checkpoint::parse_scale_name(tensor.name);
}

bool FnuzPlan::changes(const checkpoint::TensorFile& file, const StoredTensor& tensor) {
  if (holds_elements(tensor)) {
    if (needs_scales_ && !scaled_.contains(tensor.name)) {
      fail_incomplete(file,
                      fmt::format("no scale for '{}', whose values would be halved", tensor.name),
                      "; to halve them and no more, use 'run to_fnuz from=e4m3fn'");
    }
    return true;
  }
  if (is_doubled(file, tensor.name)) {
    check_can_double(tensor);
    return true;
  }
  if (tensor.name.find("scale", tensor.name.rfind('.') + 1) != std::string::npos) {
    scales_left_.push_back(tensor.name);
  }
  return false;
}

bool FnuzPlan::is_doubled(const checkpoint::TensorFile& file, const std::string& name) const {
  const std::optional<ScaleName> scale = as_scale(checkpoint_, name);
  if (!scale) return false;
  if (scale->role == ScaleRole::attention_scale) return true;
  if (scale->role != ScaleRole::scale && scale->role != ScaleRole::activation_scale) return false;
  if (const StoredTensor* scaled = checkpoint::find_elements(checkpoint_, scale->owner)) {
    // Another shard may have been converted in place already.
    return holds_elements(*scaled) ||
           (scaled->dtype == Dtype::e4m3fnuz && file.find(scale->owner) == nullptr);
  }
  const bool needs_weight =
      checkpoint::is_weight_scale_name(name) ||
      (scale->role == ScaleRole::activation_scale && !name.ends_with("output_scale"));
  if (needs_weight) {
    fail_incomplete(file, fmt::format("the scale '{}' but not '{}'", name, scale->owner), "");
  }
  return false;
}

void FnuzPlan::fail_incomplete(const checkpoint::TensorFile& file, const std::string& what,
                               std::string_view advice) const {
  fail(WAVECAST_IO_ERROR, "{} has {}{}{}", file.path().string(), what,
       checkpoint_.is_sharded()
           ? ""
           : "; if it is one shard, put the others and their .safetensors.index.json beside it",
       advice);
}

std::string FnuzPlan::warning() const {
  if (scales_left_.empty()) return "";
  return fmt::format("not doubled, since it scales no e4m3fn tensor that wavecast knows of: {}",
                     list_some(scales_left_));
}

}  // namespace wavecast::cli
