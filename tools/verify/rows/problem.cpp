#include "tools/verify/rows/problem.h"

#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "runtime/ops/rows/keys.h"
#include "tools/verify/reference.h"
#include "tools/verify/rows/quantization_reference.h"

namespace wavecast::verify::rows {
namespace {

using runtime::Spec;
using runtime::rows::has;
using Limits = std::numeric_limits<float>;

class Source {
 public:
  explicit Source(uint64_t seed) : random_(seed) {}

  int below(size_t limit) { return static_cast<int>(random_() % limit); }

  // Near enough to normal, and the same with any standard library.
  float normal() {
    const uint64_t bits = random_();
    const uint64_t sum = (bits & 0x1FFFFF) + ((bits >> 21) & 0x1FFFFF) + (bits >> 43);
    return static_cast<float>(sum) * 0x1p-20F - 3;
  }

  template <class Value>
  Array fill(Dtype dtype, const Shape& shape, Value value) {
    Array array{dtype, shape, std::vector<uint64_t>(count_of(shape))};
    for (size_t i = 0; i < array.codes.size(); ++i) {
      const float chosen = value(i);
      array.codes[i] = round_to(dtype, chosen, Round::nearest_even, std::isfinite(chosen));
      // A NaN may have any sign and payload. All ones is the hardest to round.
      const Format& format = runtime::format_of(dtype);
      if (std::isnan(chosen) && format.encoding == Encoding::ieee && dtype != Dtype::tf32) {
        array.codes[i] |= (below(2) == 0 ? ~uint64_t{0} : random_()) >> (64 - format.bits);
      }
    }
    return array;
  }

  Array any_codes(Dtype dtype, const Shape& shape) {
    Array array{dtype, shape, std::vector<uint64_t>(count_of(shape))};
    for (uint64_t& code : array.codes) code = random_() >> (64 - runtime::format_of(dtype).bits);
    return array;
  }

 private:
  std::mt19937_64 random_;
};

float special(bool may_be_huge, Source& source) {
  const std::array specials{Limits::quiet_NaN(),
                            Limits::infinity(),
                            -Limits::infinity(),
                            Limits::denorm_min(),
                            -Limits::min(),
                            -0.0F,
                            may_be_huge ? Limits::max() : -Limits::signaling_NaN()};
  return specials.at(source.below(specials.size()));
}

float row_size(bool is_any, Source& source) {
  return std::ldexp(1.0F, is_any ? source.below(272) - 149 : source.below(8) - 6);
}

Array rows_with_every_amax(Dtype dtype, const Shape& shape, size_t width, Source& source) {
  return source.fill(dtype, shape, [&](size_t i) -> float {
    const float amax = 1 + static_cast<float>(i / width % 128) / 128;
    return i % 8 < 2 ? (i % 8 == 0 ? amax : -amax) : source.normal() / 4;
  });
}

// Each row has a character of its own.
Array activations(const Spec& spec, Dtype dtype, const Shape& shape, Values values,
                  Source& source) {
  const std::string_view op = spec.op().name;
  const size_t width = shape.empty() ? 1 : shape.back();
  if (values == Values::every_amax) return rows_with_every_amax(dtype, shape, width, source);
  const bool is_extreme = values == Values::extreme;
  const bool takes_any_size = is_extreme && op == "quantize";
  int kind = 0;
  float size = 1;
  return source.fill(dtype, shape, [&](size_t i) -> float {
    if (i % width == 0) {
      kind = source.below(8);
      size = row_size(takes_any_size, source);
    }
    if (is_extreme && kind >= 6 && source.below(std::min<size_t>(width, 200)) == 0) {
      return special(takes_any_size, source);
    }
    if (kind == 0 && i >= width) return i % 3 == 0 ? -0.0F : 0;
    if (kind == 1) return static_cast<float>(source.below(113) - 56) * size / 8;
    if (kind == 2 && op.ends_with("softmax") && i % width < width * 3 / 4) {
      return -Limits::infinity();
    }
    if (kind == 3 && op == "layernorm") return (source.normal() + 100) * size;
    return source.normal() * size * (source.below(300) == 0 ? 4.0F : 1);
  });
}

Array make_input(const Spec& spec, const runtime::Port& port, Shape shape, Values values,
                 Source& source) {
  const std::string& name = port.name;
  if (name == "valid_rows") {
    const size_t rows = shape.empty() ? 1 : Lines(shape, -1).count;
    const size_t experts = shape.size() > 2 ? shape[0] : 1;
    return source.fill(port.dtype, shape.size() > 2 ? Shape{shape[0]} : Shape{}, [&](size_t /*i*/) {
      return static_cast<float>(source.below(rows / experts + 3) - 1);
    });
  }
  if (name == "weight" || name == "bias") {
    return source.fill(port.dtype, shape.empty() ? shape : Shape{shape.back()},
                       [&](size_t /*i*/) { return source.normal(); });
  }
  if (name == "scale" || name == "global_scale") {
    return source.fill(
        port.dtype, name == "scale" ? scale_shape(spec, shape) : Shape{}, [&](size_t /*i*/) {
          return std::ldexp(source.below(2) == 0 ? 1 : 4 + source.normal(), -source.below(7));
        });
  }
  if (name == "zero_point") return source.any_codes(port.dtype, scale_shape(spec, shape));
  if (spec.op().name == "dequantize") return source.any_codes(port.dtype, shape);
  if (spec.op().name.ends_with("_mul") && !has(spec, "y")) shape.back() *= 2;
  return activations(spec, port.dtype, shape, values, source);
}

}  // namespace

size_t count_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies{});
}

std::vector<float> Array::values() const {
  std::vector<float> result;
  result.reserve(codes.size());
  for (const uint64_t code : codes) result.push_back(static_cast<float>(value_of(dtype, code)));
  return result;
}

Lines::Lines(const Shape& shape, int axis) {
  const size_t own = axis < 0 ? axis + shape.size() : axis;
  for (size_t other = 0; other < shape.size(); ++other) {
    (other == own ? length : count) *= shape[other];
    if (other > own) stride *= shape[other];
  }
}

float Problem::number(const std::string& name, float fallback) const {
  if (inputs.contains(name)) return inputs.at(name).values().at(0);
  return reals.contains(name) ? reals.at(name) : fallback;
}

bool Problem::is_valid(size_t row, size_t rows) const {
  const auto counts = inputs.find("valid_rows");
  if (counts == inputs.end()) return true;
  const size_t each = rows / counts->second.codes.size();
  return row % each < value_of(counts->second.dtype, counts->second.codes.at(row / each));
}

Problem make_problem(const Spec& spec, const Shape& shape, uint64_t seed, Values values) {
  Source source(seed);
  Problem problem;
  const runtime::Signature ports = spec.op().signature(spec);
  for (const runtime::Port& port : ports.inputs) {
    problem.inputs[port.name] = make_input(spec, port, shape, values, source);
  }
  for (const std::string& name : ports.reals) {
    problem.reals[name] = name == "zero_point" ? 1 : (4 + source.normal()) / 64;
  }
  return problem;
}

}  // namespace wavecast::verify::rows
