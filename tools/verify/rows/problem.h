// The inputs of one call of a row op, and what its outputs should be.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/op.h"

namespace wavecast::verify::rows {

using Shape = std::vector<int64_t>;

size_t count_of(const Shape& shape);

// The last axis is the fastest.
struct Array {
  Dtype dtype{};
  Shape shape;
  std::vector<uint64_t> codes;

  // Rounded to f32, as the kernels read them.
  [[nodiscard]] std::vector<float> values() const;
};

// The elements of an array that lie along one axis.
struct Lines {
  size_t length = 1;
  size_t stride = 1;
  size_t count = 1;

  Lines(const Shape& shape, int axis);

  [[nodiscard]] size_t at(size_t line, size_t i) const {
    return (line / stride * length + i) * stride + line % stride;
  }
};

struct Problem {
  std::map<std::string, Array> inputs;
  std::map<std::string, float> reals;

  // An input of one element, or a scalar.
  [[nodiscard]] float number(const std::string& name, float fallback) const;
  [[nodiscard]] bool is_valid(size_t row, size_t rows) const;
};

enum class Values : uint8_t {
  usual,    // normal, with outliers, ties, zero rows and masked logits
  extreme,  // and NaNs with any payload, Inf, subnormals and the largest numbers
  // Each row's amax has another of bf16's significands. Divided by its own scale, many an amax
  // passes the largest element by an ulp, and has to saturate.
  every_amax,
};

// `shape` is that of the values that the op works out: a gated activation's x is twice as wide.
Problem make_problem(const runtime::Spec& spec, const Shape& shape, uint64_t seed,
                     Values values = Values::usual);

// One element of an output lies between two codes, or is left as it was.
struct Allowed {
  uint64_t low = 0;
  uint64_t high = 0;
  bool is_written = false;

  static Allowed only(uint64_t code) { return {code, code, true}; }
};

struct Expected {
  Shape shape;
  std::vector<Allowed> elements;

  Expected() = default;
  explicit Expected(Shape shape) : shape(std::move(shape)), elements(count_of(this->shape)) {}
};

using Expectations = std::map<std::string, Expected>;

}  // namespace wavecast::verify::rows
