#include "runtime/ops/to_fnuz.h"

#include <algorithm>

#include "jit/error.h"
#include "runtime/ops/elementwise.h"

namespace wavecast::runtime::to_fnuz {
namespace {

using enum elementwise::KeyIndex;

constexpr std::array<Key, 2> kKeys = {{
    {"from", KeyType::format, true, "e4m3fn for elements; f32, bf16, f16 or e8m0 for their scales"},
    {"to", KeyType::format, false, "follows from that"},
}};

void normalise(Spec& spec) {
  const auto from = spec.get<Dtype>(kFrom);
  if (from != Dtype::e4m3fn && !can_double(from)) {
    reject("from is {}, but has to be {}", name_of(from), kKeys[kFrom].help);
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
    write(graph, result, graph.floats("$0 * 2.0F", read(graph, x)), {});
  }
}

}  // namespace

constinit const Op kOp = {.name = "to_fnuz",
                          .help = "halve e4m3fn elements into e4m3fnuz, and double their scales",
                          .keys = kKeys,
                          .inputs = elementwise::kOneInput,
                          .outputs = elementwise::kOneOutput,
                          .normalise_keys = normalise,
                          .stages = stages};

}  // namespace wavecast::runtime::to_fnuz
