#include "runtime/op.h"

#include <algorithm>

#include "jit/error.h"
#include "jit/text.h"
#include "runtime/ops/cast.h"
#include "runtime/ops/map.h"
#include "runtime/ops/math.h"
#include "runtime/ops/rows/rows.h"
#include "runtime/ops/to_fnuz.h"

namespace wavecast::runtime {

std::span<const Op* const> all_ops() {
  static constexpr std::array kOps = {
      &cast::kOp,      &math::kOp,      &map::kOp,         &rows::kQuantize, &rows::kDequantize,
      &to_fnuz::kOp,   &rows::kRmsNorm, &rows::kLayerNorm, &rows::kSoftmax,  &rows::kLogSoftmax,
      &rows::kSiluMul, &rows::kGeluMul, &rows::kReduce};
  return kOps;
}

const Op& find_op(std::string_view name) {
  std::vector<std::string> names;
  for (const Op* op : all_ops()) {
    if (op->name == lowercase(name)) return *op;
    names.emplace_back(op->name);
  }
  reject("unknown op '{}': choose {}", name, list_choices(names));
}

std::optional<size_t> find_key(const Op& op, std::string_view name) {
  const auto found = std::ranges::find(op.keys, lowercase(name), &Key::name);
  return found == op.keys.end() ? std::nullopt : std::optional<size_t>(found - op.keys.begin());
}

std::span<const std::string_view> variants_of(const Spec& spec) {
  const Op& op = spec.op();
  return op.variant_count == nullptr ? op.variants : op.variants.first(op.variant_count(spec));
}

size_t find_variant(std::string_view owner, std::span<const std::string_view> variants,
                    std::string_view name) {
  const auto found = std::ranges::find(variants, lowercase(name));
  if (found == variants.end()) {
    reject("{}: unknown variant '{}': choose {}", owner, name,
           list_choices({variants.begin(), variants.end()}));
  }
  return found - variants.begin();
}

const wavecast_scalar* find_scalar(const wavecast_launch_args& args, std::string_view name) {
  for (const wavecast_scalar& scalar : std::span(args.scalars, args.scalar_count)) {
    if (scalar.name == name) return &scalar;
  }
  return nullptr;
}

}  // namespace wavecast::runtime
