#include "tools/verify/elementwise_checks.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <random>

#include "runtime/elementwise/elementwise.h"
#include "tools/verify/codes.h"
#include "tools/verify/host_launcher.h"
#include "tools/verify/math_reference.h"
#include "tools/verify/reference.h"

namespace wavecast::verify {
namespace {

namespace elementwise = runtime::elementwise;
using runtime::TensorParameter;
using Codes = std::vector<uint64_t>;

// Ten special values, then random bits in turn with numbers of ordinary size, which random bits
// seldom give.
Codes sample_input(Dtype dtype, size_t count, std::mt19937_64& random) {
  const uint64_t mask = ~uint64_t{0} >> (64 - runtime::format_of(dtype).bits);
  std::normal_distribution<double> normal(0, 4);
  Codes codes;
  for (const long double special :
       {0.0L, -0.0L, 1.0L, -1.0L, 1.0L * INFINITY, -1.0L * INFINITY, 1.0L * NAN, largest(dtype),
        lowest(dtype), value_of(dtype, 1)}) {
    codes.push_back(round_to(dtype, special, Round::nearest_even, false));
  }
  while (codes.size() < count) {
    codes.push_back(codes.size() % 2 == 0
                        ? random() & mask
                        : round_to(dtype, normal(random), Round::nearest_even, true));
  }
  codes.resize(count);
  return codes;
}

// The input tensors of one launch.
struct ElementInputs {
  std::vector<Codes> codes;
  std::vector<std::vector<int64_t>> shapes;
  size_t count = 0;    // of results
  size_t columns = 0;  // of the result, if it is a matrix

  // The element of input number `input` that is broadcast to element `result` of the output.
  [[nodiscard]] uint64_t code(size_t input, size_t result) const {
    const std::vector<int64_t>& shape = shapes[input];
    return codes[input][shape.size() == 2 && shape[1] == 1 ? result / columns
                                                           : result % codes[input].size()];
  }
};

// A single input of 16 bits or fewer takes every code. Otherwise the first 1000 elements hold every
// combination of special values, for up to three inputs.
ElementInputs flat_inputs(std::span<const TensorParameter> signature) {
  std::mt19937_64 random(kSeed);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  const int bits = runtime::format_of(signature[0].dtype).bits;
  const bool tries_every_code = signature.size() == 1 && bits <= 16;
  ElementInputs inputs{.count = tries_every_code ? (size_t{1} << bits) + 67 : 16411};
  size_t period = 1;
  for (const TensorParameter& parameter : signature) {
    Codes& codes = inputs.codes.emplace_back(sample_input(parameter.dtype, inputs.count, random));
    const Codes specials(codes.begin(), codes.begin() + 10);
    for (size_t i = 0; i < (tries_every_code ? inputs.count : 1000); ++i) {
      codes[i] = tries_every_code ? i % (size_t{1} << bits) : specials[i / period % 10];
    }
    period = period % 100 == 0 ? 1 : period * 10;
    inputs.shapes.push_back({static_cast<int64_t>(inputs.count)});
  }
  return inputs;
}

// The inputs are a matrix, a row and a column, in turn.
ElementInputs broadcast_inputs(std::span<const TensorParameter> signature) {
  constexpr int64_t kRows = 13;
  constexpr int64_t kColumns = 72;
  std::mt19937_64 random(kSeed);  // NOLINT(bugprone-random-generator-seed)
  ElementInputs inputs{.count = kRows * kColumns, .columns = kColumns};
  const std::array<std::vector<int64_t>, 3> shapes{{{kRows, kColumns}, {kColumns}, {kRows, 1}}};
  for (size_t i = 0; i < signature.size(); ++i) {
    const std::vector<int64_t>& shape = inputs.shapes.emplace_back(shapes.at(i % 3));
    inputs.codes.push_back(
        sample_input(signature[i].dtype,
                     std::accumulate(shape.begin(), shape.end(), 1, std::multiplies()), random));
  }
  return inputs;
}

// Whether `actual` is the rounding of some number that is less than `max_ulps` from `exact`.
template <class Rounder>
bool is_within(double max_ulps, Dtype dtype, uint64_t actual, long double exact, Rounder round) {
  const long double result = value_of(dtype, actual);
  if (dtype == Dtype::f32) {
    return ulps_of_f32(static_cast<double>(result), static_cast<double>(exact)) < max_ulps;
  }
  if (max_ulps == 0 || !std::isfinite(exact)) return false;
  const long double error = std::ldexp(max_ulps, std::max(std::ilogb(exact), -126) - 23);
  return AllowedCodes{round(exact - error), round(exact + error), true}.allows(dtype, actual);
}

Tally compare_elements(const PreparedOp& op, const ElementInputs& inputs,
                       const ElementReference& reference) {
  const runtime::Signature& signature = op.signature;
  std::vector<std::string> bytes(signature.inputs.size());
  std::vector<HostTensor> tensors;
  for (size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = pack_codes(inputs.codes[i], signature.inputs[i].bits);
    tensors.push_back({bytes[i], inputs.shapes[i]});
  }
  std::vector scalars{counter("seed", kSeed), counter("offset", kOffset)};
  for (const std::string& name : signature.reals) {
    scalars.push_back(scalar(name.c_str(), kScalarValue));
  }
  HostLauncher launcher(op);
  const std::string_view results = launcher.launch(tensors, scalars);

  const TensorParameter& out = signature.outputs[0];
  Tally tally;
  std::vector<long double> x(bytes.size());
  for (size_t i = 0; i < inputs.count; ++i) {
    for (size_t j = 0; j < x.size(); ++j) {
      x[j] = value_of(signature.inputs[j].dtype, inputs.code(j, i));
    }
    const auto round = [&](long double value) {
      return round_to(out.dtype, value, elementwise::rounding(op.spec),
                      elementwise::saturates(op.spec), random_bits(kSeed, kOffset + i));
    };
    const long double exact = reference.exact(x);
    const uint64_t expected = round(exact);
    const uint64_t actual = read_code(results, out.bits, i);
    const bool is_right = same_result(out.dtype, expected, actual) ||
                          is_within(reference.max_ulps, out.dtype, actual, exact, round);
    tally.count(is_right, [&] {
      return fmt::format("({:.9g}) gave {:.9g}, not {:.9g}", fmt::join(x, ", "),
                         value_of(out.dtype, actual), value_of(out.dtype, expected));
    });
  }
  return tally;
}

}  // namespace

std::vector<Check> elementwise_checks(const runtime::Spec& spec,
                                      ElementReference (*reference_for)(const runtime::Spec&),
                                      bool with_broadcasting) {
  const auto on = [reference_for](auto* make_inputs) {
    return [=](const PreparedOp& op) {
      return compare_elements(op, make_inputs(op.signature.inputs), reference_for(op.spec));
    };
  };
  std::vector checks{op_check(spec, "values", on(flat_inputs), {elementwise::kContiguous})};
  if (with_broadcasting && spec.op().signature(spec).inputs.size() > 1) {
    checks.push_back(op_check(spec, "broadcasting", on(broadcast_inputs), {elementwise::kStrided}));
  }
  return checks;
}

}  // namespace wavecast::verify
