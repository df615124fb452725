#include "runtime/op.h"

#include <algorithm>

#include "jit/error.h"
#include "jit/text.h"
#include "runtime/ops/cast.h"
#include "runtime/ops/map.h"
#include "runtime/ops/math.h"

namespace wavecast::runtime {

std::span<const Op* const> all_ops() {
  static constexpr std::array kOps = {&cast::kOp, &math::kOp, &map::kOp};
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

size_t find_variant(const Op& op, std::string_view name) {
  const auto found = std::ranges::find(op.variants, lowercase(name));
  if (found == op.variants.end()) {
    reject("{}: unknown variant '{}': choose {}", op.name, name,
           list_choices({op.variants.begin(), op.variants.end()}));
  }
  return found - op.variants.begin();
}

const wavecast_scalar* find_scalar(const wavecast_launch_args& args, std::string_view name) {
  for (const wavecast_scalar& scalar : std::span(args.scalars, args.scalar_count)) {
    if (scalar.name == name) return &scalar;
  }
  return nullptr;
}

}  // namespace wavecast::runtime
