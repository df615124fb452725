#include "runtime/ops/cast.h"

namespace wavecast::runtime::cast {
namespace {

constexpr std::array<Key, kOwnKeys> kKeys = {{
    {"from", KeyType::format, true, "the input's format"},
    {"to", KeyType::format, true, "the result's format"},
    elementwise::kRoundKey,
    elementwise::kSaturateKey,
    elementwise::kFromPackedKey,
    elementwise::kToPackedKey,
    elementwise::kPortableKey,
}};

void normalise(Spec& spec) {
  const auto from = spec.get<Dtype>(kFrom);
  const auto to = spec.get<Dtype>(kTo);
  const bool exact = holds_all_of(to, from);
  elementwise::settle_keys(spec);
  if (exact || (!is_float(from) && !is_float(to))) spec.unset(kRound);
  if (exact && format_of(from).encoding != Encoding::ieee) spec.unset(kSaturate);
}

void stages(const Spec& spec, codegen::Graph& graph) {
  const codegen::Value x = load_codes(graph, graph.input("x"));
  store_codes(graph, graph.output("x"),
              convert(graph, x, spec.get<Dtype>(kFrom), spec.get<Dtype>(kTo),
                      elementwise::rounding_of(spec)));
}

}  // namespace

constinit const Op kOp = {.name = "cast",
                          .help = "convert each element to another format, rounding once",
                          .keys = kKeys,
                          .inputs = elementwise::kOneInput,
                          .outputs = elementwise::kOneOutput,
                          .normalise_keys = normalise,
                          .stages = stages};

Spec spec_for(const TensorView& input, const TensorView& output) {
  Spec spec(kOp);
  spec.set(kFrom, input.dtype());
  spec.set(kTo, output.dtype());
  spec.set(kFromPacked, input.is_packed());
  spec.set(kToPacked, output.is_packed());
  return spec;
}

int input_bits(const Spec& spec) {
  return width_of(spec.get<Dtype>(kFrom), spec.get(kFromPacked, true));
}

}  // namespace wavecast::runtime::cast
