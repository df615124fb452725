#include "runtime/ops/to_fnuz.h"

#include <algorithm>

#include "jit/error.h"
#include "runtime/ops/elementwise_launch.h"

namespace wavecast::runtime::to_fnuz {
namespace {

using enum elementwise::KeyIndex;

constexpr std::array<Key, 2> kKeys = {{
    {"from", KeyType::format, true, "e4m3fn for elements; f32, bf16, f16 or e8m0 for their scales"},
    {"to", KeyType::format, false, "follows from that"},
}};

std::vector<std::string> input_names(const Spec& /*spec*/) { return {"x"}; }

void normalise(Spec& spec) {
  const auto from = spec.get<Dtype>(kFrom);
  if (from != Dtype::e4m3fn && !can_double(from)) {
    reject("from is {}, but has to be {}", name_of(from), kKeys[kFrom].help);
  }
  const Dtype to = from == Dtype::e4m3fn ? Dtype::e4m3fnuz : from;
  if (spec.get(kTo, to) != to) reject("from {}, the result is {}", name_of(from), name_of(to));
  spec.set(kTo, to);
}

int pack_lanes(const Signature& /*signature*/, size_t /*variant*/, const jit::Target& target) {
  return target.is_gpu_form() ? 16 : 32;
}

jit::Program program(const Spec& spec, size_t variant, const jit::Target& target) {
  const auto from = spec.get<Dtype>(kFrom);
  const elementwise::Body body{.name = fmt::format("to_fnuz_{}", name_of(from)),
                               .includes = {"ops/to_fnuz.h"},
                               .statements = from == Dtype::e4m3fn
                                                 ? "    return halve_to_fnuz(x0);\n"
                                                 : "    return double_scales<kTo, kPath>(x0);\n"};
  return elementwise::program(spec, variant, target, body, pack_lanes);
}

void launch(Kernel& kernel, const wavecast_launch_args& call) {
  elementwise::launch(kernel, call, pack_lanes, elementwise::Shapes::equal);
}

}  // namespace

constinit const Op kOp = {.name = "to_fnuz",
                          .help = "halve e4m3fn elements into e4m3fnuz, and double their scales",
                          .keys = kKeys,
                          .variants = elementwise::kVariants,
                          .counters = elementwise::kCounters,
                          .input_names = input_names,
                          .normalise = normalise,
                          .signature = elementwise::signature,
                          .program = program,
                          .output_shape = elementwise::output_shape,
                          .launch = launch};

}  // namespace wavecast::runtime::to_fnuz
