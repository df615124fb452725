#include "jit/error.h"
#include "runtime/ops/rows/rows.h"

namespace wavecast::runtime::rows {
namespace {

constexpr auto kFunctions = std::to_array<std::string_view>(
    {"sum", "mean", "min", "max", "absmax", "min_nan", "max_nan", "absmax_nan"});

// clang-format off
constexpr auto kReduceKeys = join_keys(kCommonKeys, std::to_array<Key>({
    {"fn", KeyType::choice, true,
     "sum, mean, min, max or absmax; min_nan, max_nan or absmax_nan to keep a NaN", kFunctions},
    {"axis", KeyType::integer, false, "default: -1, the last"},
    {"keepdims", KeyType::boolean, false, "true to keep that axis, with size 1"},
}));
// clang-format on

void settle_reduce(Spec& spec) {
  const Dtype to = get(spec, "to", get<Dtype>(spec, "from"));
  set(spec, "to", to);
  for (const char* name : {"from", "to"}) require_float(spec, name);
  if (width_of(to, get(spec, "to_packed", true)) < 8) {
    reject("the results cannot be packed {}: give a wider to=, or to_packed=false", name_of(to));
  }
  settle_common_keys(spec);
  drop_if(spec, "axis", -1);
  drop_if(spec, "keepdims", false);
}

Source describe_reduce(const Spec& spec) {
  const std::string_view function = kFunctions.at(get<size_t>(spec, "fn"));
  const std::string reduction =
      function == "sum" || function == "mean"
          ? fmt::format("Summing<{}>", function == "mean")
          : fmt::format("Picking<Extreme::{}, {}>", function.substr(0, function.find('_')),
                        function.ends_with("_nan"));
  return {.header = "reduce.h",
          .type = fmt::format("Reduce<{}>", reduction),
          .results = Results::one_per_row,
          .totals = 1,
          .axis = get(spec, "axis", -1)};
}

}  // namespace

constinit const Op kReduce = make_op<settle_reduce, describe_reduce>(
    "reduce", "a sum, mean or extreme along an axis", kReduceKeys, 4);

}  // namespace wavecast::runtime::rows
