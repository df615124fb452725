#include "runtime/ops/rows/rows.h"

namespace wavecast::runtime::rows {
namespace {

constexpr auto kSoftmaxKeys = join_keys(
    kCommonKeys, std::to_array<Key>({{"axis", KeyType::integer, false, "default: -1, the last"}}));

void settle_softmax(Spec& spec) {
  set(spec, "to", get(spec, "to", get<Dtype>(spec, "from")));
  for (const char* name : {"from", "to"}) require_float(spec, name);
  settle_common_keys(spec);
  drop_if(spec, "axis", -1);
}

template <bool TakesLog>
Source describe_softmax(const Spec& spec) {
  return {.header = "softmax.h",
          .type = "Softmax",
          .constants = constant("kTakesLog", TakesLog),
          .totals = 1,
          .axis = get(spec, "axis", -1)};
}

}  // namespace

constinit const Op kSoftmax = make_op<settle_softmax, describe_softmax<false>>(
    "softmax", "exp(x) / sum(exp(x)) along an axis", kSoftmaxKeys);

constinit const Op kLogSoftmax = make_op<settle_softmax, describe_softmax<true>>(
    "log_softmax", "x - log(sum(exp(x))) along an axis", kSoftmaxKeys);

}  // namespace wavecast::runtime::rows
