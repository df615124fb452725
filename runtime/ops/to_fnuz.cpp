#include "runtime/ops/to_fnuz.h"

#include "runtime/elementwise/elementwise.h"

namespace wavecast::runtime::to_fnuz {
namespace {

using enum elementwise::KeyIndex;

constexpr auto kKeys = std::to_array<Key>({
    required_key({"from", KeyType::format,
                  "the input's format: e4m3fn for elements, which are halved, or f32, bf16, f16 or "
                  "e8m0 for scales, which are doubled"}),
    {"to", KeyType::format,
     "the result's format, which can only be the default: e4m3fnuz for elements, and the input's "
     "format for scales"},
});

void normalise(Spec& spec) {
  const auto from = spec.get<Dtype>(kFrom);
  if (from != Dtype::e4m3fn && !can_double(from)) {
    reject("from is {}, but has to be e4m3fn for elements; f32, bf16, f16 or e8m0 for their scales",
           name_of(from));
  }
  const Dtype to = from == Dtype::e4m3fn ? Dtype::e4m3fnuz : from;
  if (spec.get(kTo, to) != to) reject("from {}, the result is {}", name_of(from), name_of(to));
  spec.set(kTo, to);
}

void stages(const Spec& spec, codegen::Graph& graph) {
  const codegen::Tensor x = graph.input("x");
  const codegen::Tensor result = graph.output("x");
  if (spec.get<Dtype>(kFrom) == Dtype::e4m3fn) {
    graph.include("ops/to_fnuz.h");
    graph.store(result, graph.stage("Codes<8>", "halve_to_fnuz($0)", {graph.load(x)}));
  } else {
    write(graph, result, graph.floats("$0 * 2.0F", {read(graph, x)}), {});
  }
}

constexpr std::array kOps{elementwise::elementwise_op({
    .name = "to_fnuz",
    .help = "e4m3fn elements halved into gfx942's e4m3fnuz, or their scales doubled to match",
    .keys = kKeys,
    .normalise_keys = normalise,
    .stages = stages,
})};

}  // namespace

extern "C" constinit const OpList to_fnuz_ops = kOps;

}  // namespace wavecast::runtime::to_fnuz
